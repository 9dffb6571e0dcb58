/**
 * The tests that every {@code LockStore} passes. Extend {@code LockStoreContract}.
 */
package dev.distlock.tck;
