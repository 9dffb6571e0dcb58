package dev.distlock.internal.engine;

import java.time.Duration;

import dev.distlock.internal.store.Mode;

/**
 * One caller's wait for one key, at one moment.
 *
 * @param id the same for as long as the wait lasts, and for no other of this instance
 * @param refused whether the key is known to be taken, and not just the store silent
 */
public record Wait(String id, String key, Mode mode, Caller caller, Duration age, boolean refused) {
}
