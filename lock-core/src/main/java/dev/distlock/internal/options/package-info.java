/**
 * From what a caller and the settings say, to what is locked and how.
 * <p>
 * Each source gives {@code Overrides}, which set some of the options. The
 * {@code LockPlanner} stacks them into {@code LockOptions}, which have them all, and adds
 * the keys to make a {@code LockPlan}.
 */
@NullMarked
package dev.distlock.internal.options;

import org.jspecify.annotations.NullMarked;
