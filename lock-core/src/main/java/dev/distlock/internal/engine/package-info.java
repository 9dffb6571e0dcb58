/**
 * Waiting, holding and cleaning up, over any {@code LockExecutor}. Read
 * {@code docs/maintainers/design.md} first: it has the table of states and the
 * invariants.
 * <p>
 * <b>Waiting.</b> Each key that is held or awaited here has a {@code KeyCoordinator}.
 * Under one {@code KeyMonitor} it has a {@code WaiterQueue}, a {@code LocalHolder}, and
 * an {@code AcquireMachine}, which decides what {@code KeyCommands} sends.
 * <p>
 * <b>Holding.</b> A win becomes a {@code Grant}. Its {@code Watchdog} renews it, its
 * {@code Validity} knows whether it is lost, and each caller has a {@code Hold} on it.
 * <p>
 * <b>Ending.</b> Every hold ends in {@code Hold.endAll}, and every hold id that may be
 * left in the store goes to the {@code Cleaner}.
 * <p>
 * No monitor is held while a command is sent, a future is completed or a watcher is told.
 * Monitors are entered in this order: key, grant, watchdog, and then validity or caller.
 */
@NullMarked
package dev.distlock.internal.engine;

import org.jspecify.annotations.NullMarked;
