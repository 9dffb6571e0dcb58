package dev.distlock.internal.store.redis;

import java.util.concurrent.TimeoutException;
import java.util.regex.Pattern;

import dev.distlock.internal.store.StoreException;
import dev.distlock.internal.store.StoreException.Kind;

import org.springframework.core.NestedExceptionUtils;

/** Reads from any client's exception what became of a command. */
final class Failures {

	private static final Pattern DENIED = Pattern.compile("\\b(WRONGPASS|NOAUTH|NOPERM)\\b|ERR unknown command"
			+ "|user executing the script|ACL failure in script|Unknown Redis command called|invalid password");

	private static final Pattern NOT_RUN = Pattern.compile(
			"^(LOADING|BUSY|TRYAGAIN|CLUSTERDOWN|MASTERDOWN|MOVED|ASK)\\b|\\b(READONLY|OOM|NOREPLICAS|MISCONF)\\b");

	private static final String UNREACHABLE = "Redis could not be reached: ";

	private Failures() {
	}

	static StoreException ofCommand(Throwable failure) {
		return classify(failure, Kind.UNKNOWN);
	}

	static StoreException ofConnecting(Throwable failure) {
		return classify(failure, Kind.NOT_RUN);
	}

	/** A command that did not run says nothing about the write before it. */
	static StoreException afterAWrite(Throwable failure) {
		StoreException known = StoreException.from(failure);
		return (known.kind() == Kind.NOT_RUN || known.kind() == Kind.DENIED)
				? new StoreException(Kind.UNKNOWN, String.valueOf(known.getMessage()), known) : known;
	}

	static boolean says(Throwable failure, String errorCode) {
		return String.valueOf(NestedExceptionUtils.getMostSpecificCause(failure).getMessage()).startsWith(errorCode);
	}

	static boolean isUnreachable(StoreException failure) {
		return String.valueOf(failure.getMessage()).startsWith(UNREACHABLE);
	}

	private static StoreException classify(Throwable failure, Kind otherwise) {
		Throwable thrown = StoreException.unwrap(failure);
		String reason = "";
		for (Throwable cause = thrown; cause != null; cause = cause.getCause()) {
			if (cause instanceof StoreException known) {
				return known;
			}
			reason = (cause instanceof TimeoutException) ? "no answer within distributed-lock.command-timeout"
					: (cause.getMessage() != null) ? cause.getMessage() : cause.toString();
			if (DENIED.matcher(reason).find()) {
				return new StoreException(Kind.DENIED, "Redis denied access (" + reason
						+ "). Check the user name, the password, and that the user may run scripts on the lock's keys",
						thrown);
			}
			if (NOT_RUN.matcher(reason).find()) {
				return new StoreException(Kind.NOT_RUN, "Redis answered " + reason, thrown);
			}
		}
		return new StoreException(otherwise, UNREACHABLE + reason, thrown);
	}

}
