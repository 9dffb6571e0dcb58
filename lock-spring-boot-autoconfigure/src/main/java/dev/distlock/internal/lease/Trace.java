package dev.distlock.internal.lease;

import org.jspecify.annotations.Nullable;
import org.slf4j.MDC;

/** Finds the trace id that a holder's warnings carry. */
final class Trace {

	private Trace() {
	}

	static @Nullable String currentId() {
		return MDC.get("traceId");
	}

}
