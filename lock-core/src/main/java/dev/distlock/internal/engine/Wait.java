package dev.distlock.internal.engine;

import java.time.Duration;

import dev.distlock.internal.store.Mode;

/**
 * One caller's wait for one key, at one moment.
 *
 * @param id together with {@code since}, tells this wait from this instance's other waits
 * @param since its start, on the engine's timer
 * @param refused whether the key is known to be taken, and not just the store silent
 */
public record Wait(int id, long since, String key, Mode mode, Caller caller, Duration age, boolean refused) {
}
