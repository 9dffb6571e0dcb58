package dev.distlock.internal.support;

import org.jspecify.annotations.Nullable;

/** A mistake that stops the start. The last sentence of its message says what to do. */
public final class Misconfiguration extends IllegalArgumentException {

	private static final long serialVersionUID = 1L;

	public Misconfiguration(String message, @Nullable Throwable cause) {
		super(message, cause);
	}

}
