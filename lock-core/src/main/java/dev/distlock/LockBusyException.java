package dev.distlock;

import java.time.Duration;
import java.util.List;
import java.util.Optional;

import org.jspecify.annotations.Nullable;

/** Somebody else held the lock for the whole wait time. The work did not run. */
public final class LockBusyException extends LockException {

	private static final long serialVersionUID = 1L;

	private final @Nullable String holder;

	private final Duration waited;

	/** Creates the exception, for an unknown holder and no wait. */
	public LockBusyException(String message, List<String> keys) {
		this(message, keys, null, Duration.ZERO);
	}

	/** Creates the exception. The holder is null if it is not known. */
	public LockBusyException(String message, List<String> keys, @Nullable String holder, Duration waited) {
		super(message, keys, null);
		this.holder = holder;
		this.waited = waited;
	}

	/**
	 * Returns a holder's {@code instance-name}; empty if another library holds the key.
	 */
	public Optional<String> holder() {
		return Optional.ofNullable(this.holder);
	}

	/** Returns how long the caller waited. */
	public Duration waited() {
		return this.waited;
	}

}
