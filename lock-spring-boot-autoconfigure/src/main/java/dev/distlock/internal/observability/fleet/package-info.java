/**
 * Every instance's holds and waits, and the deadlocks among them.
 * <p>
 * Once a second, the {@code Reporter} takes a {@code LocalSnapshot} and posts it to the
 * store. The {@code ReportMerger} merges these reports when an operator asks. While a
 * caller waits with keys in hand, the {@code DeadlockDetector} also exchanges such waits
 * with the other instances, and looks for a cycle in their {@code WaitGraph}.
 */
@NullMarked
package dev.distlock.internal.observability.fleet;

import org.jspecify.annotations.NullMarked;
