/**
 * Properties and wiring. Nothing depends on this package.
 */
@NullMarked
package dev.distlock.internal.autoconfigure;

import org.jspecify.annotations.NullMarked;
