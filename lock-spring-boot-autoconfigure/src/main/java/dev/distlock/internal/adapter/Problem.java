package dev.distlock.internal.adapter;

import java.lang.System.Logger.Level;
import java.nio.charset.StandardCharsets;

import dev.distlock.LockBusyException;
import dev.distlock.LockUnavailableException;
import dev.distlock.internal.support.RateLimitedLog;
import dev.distlock.internal.support.Waits;
import org.jspecify.annotations.Nullable;

import org.springframework.http.HttpStatus;

/**
 * The answer to a request that did not get its lock. Its text is constant, so that a
 * client learns nothing of the key or its holder.
 */
enum Problem {

	BUSY(HttpStatus.CONFLICT, "Another request is working on this. Try again in a moment."),

	UNAVAILABLE(HttpStatus.SERVICE_UNAVAILABLE, "This cannot be done right now. Try again later.");

	private static final System.Logger LOG = System.getLogger(Problem.class.getName());

	final HttpStatus status;

	private final String json;

	Problem(HttpStatus status, String detail) {
		this.status = status;
		this.json = "{\"type\":\"about:blank\",\"title\":\"%s\",\"status\":%s,\"detail\":\"%s\"}"
			.formatted(status.getReasonPhrase(), status.value(), detail);
	}

	/** Returns null for any other failure. It logs what the answer leaves out. */
	static @Nullable Problem of(Throwable thrown, RateLimitedLog log) {
		Throwable failure = Waits.unwrap(thrown);
		if (failure instanceof LockBusyException) {
			LOG.log(Level.DEBUG, () -> "Answering 409. " + failure.getMessage());
			return BUSY;
		}
		if (failure instanceof LockUnavailableException) {
			log.warn("were answered with 503", () -> LOG.log(Level.WARNING, "Answering 503. " + failure.getMessage()));
			return UNAVAILABLE;
		}
		return null;
	}

	byte[] body() {
		return this.json.getBytes(StandardCharsets.UTF_8);
	}

}
