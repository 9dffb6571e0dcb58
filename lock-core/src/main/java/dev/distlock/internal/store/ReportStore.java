package dev.distlock.internal.store;

import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;

/**
 * Where instances leave reports for each other. No lock depends on it. Futures behave as
 * in {@link LockExecutor}.
 */
public interface ReportStore {

	/** One read yields at most this many reports. */
	int MOST_REPORTS = 1000;

	/** One read yields at most this much text. */
	int MOST_BYTES = 2_000_000;

	/**
	 * Replaces the author's report on the topic.
	 * @param text lines of ASCII
	 * @param life zero to take the report down
	 */
	CompletableFuture<?> post(Topic topic, String author, String text, Duration life);

	CompletableFuture<List<Posting>> read(Topic topic);

	/** The names are part of the stored format. */
	enum Topic {

		/** Holds and waits, which only an operator's request reads. */
		LOCKS,

		/** Waits whose callers hold keys. Only instances with such waits read them. */
		BLOCKED;

		public String storedName() {
			return name().toLowerCase(Locale.ROOT);
		}

	}

	/**
	 * One author's report.
	 *
	 * @param text empty if it did not fit into the read
	 */
	record Posting(String author, Duration age, String text) {
	}

}
