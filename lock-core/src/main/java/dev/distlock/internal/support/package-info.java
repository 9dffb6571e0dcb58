/**
 * Threads, time, waiting and text for messages. It knows nothing of locks.
 */
@NullMarked
package dev.distlock.internal.support;

import org.jspecify.annotations.NullMarked;
