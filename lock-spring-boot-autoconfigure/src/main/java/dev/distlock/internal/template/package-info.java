/**
 * The entry points: blocking, future and reactive, and the public templates and
 * {@code Lock} views over them.
 */
@NullMarked
package dev.distlock.internal.template;

import org.jspecify.annotations.NullMarked;
