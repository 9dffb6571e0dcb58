/**
 * Waiting, owning and cleaning up, over any {@code LockExecutor}.
 * <p>
 * The callers of one key form a {@code Line} of {@code Waiter}s, and only the line talks
 * to the store, with one {@code Ticket} and one command at a time. A win becomes an
 * {@code Ownership}, which renews itself and notices its own loss. Each caller gets a
 * {@code Hold} on it. Whatever may be left in the store goes to the {@code Cleaner}.
 * <p>
 * Three rules keep this safe. A lease is counted from before the command that won or
 * renewed it was sent. A wake-up grants nothing: only the answer to our own command does.
 * A token is never used again once a release was sent for it.
 * <p>
 * No monitor is held while a command is sent or a future is completed. A line may enter
 * an ownership's monitor, never the reverse.
 */
@NullMarked
package dev.distlock.internal.engine;

import org.jspecify.annotations.NullMarked;
