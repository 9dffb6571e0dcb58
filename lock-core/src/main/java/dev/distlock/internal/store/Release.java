package dev.distlock.internal.store;

import java.time.Duration;

/** The arguments of one {@link LockExecutor#release}. */
public record Release(String key, HoldId id, Duration keep) {

}
