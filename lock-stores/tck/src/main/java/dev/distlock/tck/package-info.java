/**
 * The tests that every store passes. They speak to a {@code LockExecutor} directly, with
 * no engine and no Spring.
 */
package dev.distlock.tck;
