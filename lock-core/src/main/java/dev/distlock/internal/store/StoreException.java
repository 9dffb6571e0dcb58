package dev.distlock.internal.store;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;

import dev.distlock.LockUnavailableException;
import dev.distlock.internal.support.Waits;
import org.jspecify.annotations.Nullable;

/** A command gave no usable answer. */
public final class StoreException extends RuntimeException {

	private static final long serialVersionUID = 1L;

	private final Kind kind;

	public StoreException(Kind kind, String message, @Nullable Throwable cause) {
		// No stack trace: an outage makes thousands a second, on I/O threads.
		super(message, cause, false, false);
		this.kind = kind;
	}

	/**
	 * Unwraps what a future failed with. Any other exception counts as an unknown
	 * outcome.
	 */
	public static StoreException from(Throwable failure) {
		Throwable cause = Waits.unwrap(failure);
		return (cause instanceof StoreException known) ? known
				: new StoreException(Kind.UNKNOWN, cause.toString(), cause);
	}

	/**
	 * Blocks for a store's reply.
	 * @param problem the first sentence of the exception that a failure becomes
	 * @throws LockUnavailableException if the store gives no usable answer
	 */
	public static <T> T await(CompletableFuture<T> reply, String problem, List<String> keys) {
		try {
			return Waits.join(reply);
		}
		catch (CompletionException ex) {
			StoreException failure = from(ex);
			throw new LockUnavailableException(problem + " " + failure.getMessage(), keys, failure);
		}
	}

	public static StoreException noAnswerFrom(Capabilities store) {
		return new StoreException(Kind.UNKNOWN,
				store.name() + " gave no answer within distributed-lock.command-timeout", null);
	}

	public Kind kind() {
		return this.kind;
	}

	public boolean mayHaveRun() {
		return this.kind == Kind.UNKNOWN || this.kind == Kind.UNCONFIRMED;
	}

	/** What became of the command. */
	public enum Kind {

		/** It was refused, and will be until somebody changes a setting. */
		DENIED,

		/** It did not run, for a reason that may pass. */
		NOT_RUN,

		/** It may have run, or may yet. */
		UNKNOWN,

		/** It ran on too few servers to count, and should be undone. */
		UNCONFIRMED

	}

}
