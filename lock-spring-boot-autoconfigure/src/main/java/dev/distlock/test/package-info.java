/**
 * Tests code that takes locks, on the real engine and with no Redis.
 */
@NullMarked
package dev.distlock.test;

import org.jspecify.annotations.NullMarked;
