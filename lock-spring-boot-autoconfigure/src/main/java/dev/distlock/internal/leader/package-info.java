/**
 * Leader election: a thread for each candidacy, which waits for a lock and keeps it.
 */
@NullMarked
package dev.distlock.internal.leader;

import org.jspecify.annotations.NullMarked;
