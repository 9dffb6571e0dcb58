/**
 * The tests of the lock protocol, which Redis passes too. They speak to a
 * {@code LockExecutor} directly, with no engine and no Spring, and may change in any
 * release.
 */
package dev.distlock.tck.internal;
