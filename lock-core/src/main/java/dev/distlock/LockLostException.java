package dev.distlock;

import java.util.List;

import org.jspecify.annotations.Nullable;

/**
 * The lock was lost while it was in use, so others may have run at the same time. The
 * work may have run, in part or in full.
 */
public final class LockLostException extends LockException {

	private static final long serialVersionUID = 1L;

	/** Creates the exception with no cause. */
	public LockLostException(String message, List<String> keys) {
		this(message, keys, null);
	}

	/** Creates the exception. */
	public LockLostException(String message, List<String> keys, @Nullable Throwable cause) {
		super(message, keys, cause);
	}

}
