package dev.distlock;

import java.util.List;

import org.jspecify.annotations.Nullable;

/** A lock could not be taken or kept. The subclass says why. */
public abstract class LockException extends RuntimeException {

	private static final long serialVersionUID = 1L;

	private final List<String> keys;

	LockException(String message, List<String> keys, @Nullable Throwable cause) {
		super(message, cause);
		this.keys = List.copyOf(keys);
	}

	/** Returns the keys concerned, as in {@link Lease#keys()}. They are not escaped. */
	public List<String> keys() {
		return this.keys;
	}

}
