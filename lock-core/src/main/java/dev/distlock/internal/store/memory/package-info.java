/**
 * A store in this JVM's memory, for tests and for a single instance.
 */
@NullMarked
package dev.distlock.internal.store.memory;

import org.jspecify.annotations.NullMarked;
