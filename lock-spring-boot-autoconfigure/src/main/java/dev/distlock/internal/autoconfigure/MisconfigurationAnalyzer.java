package dev.distlock.internal.autoconfigure;

import dev.distlock.internal.support.Misconfiguration;

import org.springframework.boot.diagnostics.AbstractFailureAnalyzer;
import org.springframework.boot.diagnostics.FailureAnalysis;

/** Reports a refused start as a description and an action, without the stack trace. */
class MisconfigurationAnalyzer extends AbstractFailureAnalyzer<Misconfiguration> {

	@Override
	protected FailureAnalysis analyze(Throwable failure, Misconfiguration cause) {
		String message = String.valueOf(cause.getMessage());
		int end = message.lastIndexOf(". ");
		return (end < 0) ? new FailureAnalysis(message, "Correct this, and start again.", cause)
				: new FailureAnalysis(message.substring(0, end + 1), message.substring(end + 2) + ".", cause);
	}

}
