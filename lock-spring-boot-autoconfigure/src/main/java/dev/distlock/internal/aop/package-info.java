/**
 * The annotation: resolved once per method into an operation, which the interceptor runs.
 */
@NullMarked
package dev.distlock.internal.aop;

import org.jspecify.annotations.NullMarked;
