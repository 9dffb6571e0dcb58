package dev.distlock.internal.store.redis.transport;

import java.io.IOException;
import java.security.GeneralSecurityException;
import java.util.concurrent.TimeoutException;
import java.util.regex.Pattern;

import dev.distlock.internal.store.StoreException;
import dev.distlock.internal.store.StoreException.Kind;
import dev.distlock.internal.support.Waits;

import org.springframework.core.NestedExceptionUtils;

/** Reads from any client's exception what Redis said, and what became of the command. */
public final class Failures {

	/** By the protocol's convention, an error begins with a code in capitals. */
	private static final Pattern REPLY = Pattern.compile("[A-Z]{3,} ");

	private static final Pattern DENIED = Pattern
		.compile("\\b(WRONGPASS|NOAUTH|NOPERM)\\b|invalid password|user executing the script|ACL failure in script");

	private static final Pattern UNKNOWN_COMMAND = Pattern
		.compile("ERR unknown command|Unknown Redis command called|not allowed from script");

	/** Redis 6 puts the code of a script's error in the middle. */
	private static final Pattern NOT_RUN = Pattern.compile(
			"^(LOADING|BUSY|TRYAGAIN|CLUSTERDOWN|MASTERDOWN|MOVED|ASK)\\b|\\b(READONLY|OOM|NOREPLICAS|MISCONF)\\b");

	private Failures() {
	}

	/** Returns the error that Redis answered with, or "" if it did not answer. */
	public static String replyIn(Throwable failure) {
		String reply = "";
		for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
			boolean local = cause instanceof IOException || cause instanceof GeneralSecurityException;
			if (!local && cause.getMessage() != null && REPLY.matcher(cause.getMessage()).lookingAt()) {
				reply = cause.getMessage();
			}
		}
		return reply;
	}

	/** A connection to a demoted master does not heal by itself. */
	public static boolean isFromAReplica(Throwable failure) {
		return replyIn(failure).contains("READONLY");
	}

	/**
	 * Reports "may have run", because an earlier write of the same operation may have.
	 */
	public static StoreException afterAWrite(Throwable failure) {
		StoreException known = classify(failure, true);
		return known.mayHaveRun() ? known : new StoreException(Kind.UNKNOWN, String.valueOf(known.getMessage()), known);
	}

	/** Reports "did not run", because the write that was to follow was never sent. */
	public static StoreException beforeAWrite(Throwable failure) {
		StoreException known = StoreException.from(failure);
		return known.mayHaveRun() ? new StoreException(Kind.NOT_RUN, String.valueOf(known.getMessage()), known) : known;
	}

	static StoreException classify(Throwable failure, boolean written) {
		Throwable thrown = Waits.unwrap(failure);
		if (thrown instanceof StoreException known) {
			return known;
		}
		String reply = replyIn(thrown);
		if (UNKNOWN_COMMAND.matcher(reply).find()) {
			return new StoreException(Kind.DENIED, "Redis lacks a command that locks need (" + reply.strip()
					+ "). If it is WAIT, remove distributed-lock.replicas.acks. Otherwise keep locks on another Redis with @LockRedis",
					thrown);
		}
		if (DENIED.matcher(reply).find()) {
			return new StoreException(Kind.DENIED, "Redis denied access (" + reply
					+ "). Check the user name, the password, and that the user may run scripts on the lock's keys",
					thrown);
		}
		Kind kind = (written && !NOT_RUN.matcher(reply).find()) ? Kind.UNKNOWN : Kind.NOT_RUN;
		if (!reply.isEmpty()) {
			return new StoreException(kind, "Redis answered " + reply, thrown);
		}
		Throwable root = NestedExceptionUtils.getMostSpecificCause(thrown);
		return new StoreException(kind, "Redis could not be reached: "
				+ ((root instanceof TimeoutException) ? "no answer within distributed-lock.command-timeout" : root),
				thrown);
	}

}
