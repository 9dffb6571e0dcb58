/**
 * A store in this JVM's memory, for tests.
 */
@NullMarked
package dev.distlock.internal.store.memory;

import org.jspecify.annotations.NullMarked;
