package dev.distlock.internal.store.record;

import org.jspecify.annotations.Nullable;

/** A concurrent write made a call fail with no effect. The command will run again. */
public final class Conflict extends RuntimeException {

	private static final long serialVersionUID = 1L;

	public Conflict(@Nullable Throwable cause) {
		super("Another write came first", cause, false, false);
	}

	/** Takes the answer of a conditional write. */
	static void unless(boolean written) {
		if (!written) {
			throw new Conflict(null);
		}
	}

}
