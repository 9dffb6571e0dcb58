/**
 * The SQL store: one row for each key, and the care of its connections. Each statement
 * commits by itself, so a process that pauses never keeps a row locked.
 */
@NullMarked
package dev.distlock.internal.store.jdbc;

import org.jspecify.annotations.NullMarked;
