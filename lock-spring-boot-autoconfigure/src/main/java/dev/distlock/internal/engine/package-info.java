/**
 * Waiting, holding and cleaning up, over any {@code LockExecutor}.
 * <p>
 * The callers of one key form a {@code KeyCoordinator} of {@code Waiter}s, and only the
 * line asks the store for the key, one command at a time. A win becomes a {@code Grant},
 * whose {@code Watchdog} renews it and keeps the one record of its {@code Loss}. Each
 * {@code Caller} gets a {@code Hold} on the grant. Every {@code SentToken} that may be
 * left in the store goes to the {@code Cleaner}.
 * <p>
 * Three rules keep this safe. A lease is counted from before the command that won or
 * renewed it was sent. A message that grants a key may be of any age, so its lease is
 * counted from before the first command with its token. A token is never used again once
 * a release was sent for it.
 * <p>
 * No monitor is held while a command is sent, a future is completed or a watcher is told.
 * Monitors are entered in this order: line, grant, and then watchdog or caller.
 */
@NullMarked
package dev.distlock.internal.engine;

import org.jspecify.annotations.NullMarked;
