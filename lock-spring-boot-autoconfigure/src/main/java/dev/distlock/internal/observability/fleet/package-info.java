/**
 * Every instance's holds and waits, and the deadlocks among them.
 * <p>
 * Once a second, the {@code Reporter} takes a {@code LocalSnapshot} and posts it on the
 * store's board. The {@code Fleet} merges these reports when an operator asks. While a
 * caller waits with keys in hand, {@code Deadlocks} also swaps a {@code WaitGraph}'s
 * nodes with the other instances.
 */
@NullMarked
package dev.distlock.internal.observability.fleet;

import org.jspecify.annotations.NullMarked;
