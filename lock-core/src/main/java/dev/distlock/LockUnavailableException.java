package dev.distlock;

import java.util.List;

import org.jspecify.annotations.Nullable;

/**
 * The store gave no usable answer, or the application is shutting down. Whether anybody
 * holds the lock is not known. The work did not run.
 */
public final class LockUnavailableException extends LockException {

	private static final long serialVersionUID = 1L;

	/** Creates the exception with no cause. */
	public LockUnavailableException(String message, List<String> keys) {
		this(message, keys, null);
	}

	/** Creates the exception. */
	public LockUnavailableException(String message, List<String> keys, @Nullable Throwable cause) {
		super(message, keys, cause);
	}

}
