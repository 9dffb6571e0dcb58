package dev.distlock;

import java.util.List;

import org.jspecify.annotations.Nullable;

/**
 * The thread was interrupted before it got the lock, and keeps its interrupt flag. The
 * work did not run.
 */
public final class LockInterruptedException extends LockException {

	private static final long serialVersionUID = 1L;

	/** Creates the exception with no cause. */
	public LockInterruptedException(String message, List<String> keys) {
		this(message, keys, null);
	}

	/** Creates the exception. */
	public LockInterruptedException(String message, List<String> keys, @Nullable Throwable cause) {
		super(message, keys, cause);
	}

}
