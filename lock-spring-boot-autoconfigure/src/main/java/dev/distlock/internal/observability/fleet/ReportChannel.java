package dev.distlock.internal.observability.fleet;

import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;

import dev.distlock.internal.store.ReportStore;
import dev.distlock.internal.store.ReportStore.Posting;
import dev.distlock.internal.store.ReportStore.Topic;
import dev.distlock.internal.store.StoreException;
import dev.distlock.internal.support.LogOnce;
import dev.distlock.internal.support.Waits;
import org.jspecify.annotations.Nullable;

/**
 * Posts this instance's reports on one topic, and reads those of the others. It runs on
 * the reporter's thread, and only logs a failure.
 */
final class ReportChannel {

	/** Long enough that a report stays in the store if one round is missed. */
	static final Duration SHORT_LIFE = Duration.ofMillis(2500);

	private static final System.Logger LOG = System.getLogger(ReportChannel.class.getName());

	private final LogOnce warnings = new LogOnce();

	/** Null if reports are turned off. */
	private final @Nullable ReportStore store;

	private final Topic topic;

	private final String author;

	private String lastText = "";

	ReportChannel(@Nullable ReportStore store, Topic topic, String author) {
		this.store = store;
		this.topic = topic;
		this.author = author;
	}

	String author() {
		return this.author;
	}

	/**
	 * Sends nothing if the text is the same as before. An empty text removes the report.
	 * @return whether the store has confirmed a new report
	 */
	boolean post(String text, Duration life) throws InterruptedException {
		if (this.store == null || text.equals(this.lastText)) {
			return false;
		}
		this.lastText = text;
		return succeeds(this.store.post(this.topic, this.author, text, text.isEmpty() ? Duration.ZERO : life));
	}

	List<Posting> readOthers() throws InterruptedException {
		CompletableFuture<List<Posting>> read = (this.store != null) ? this.store.read(this.topic) : null;
		return (read != null && succeeds(read))
				? Waits.join(read).stream().filter((posting) -> !posting.author().equals(this.author)).toList()
				: List.of();
	}

	private boolean succeeds(CompletableFuture<?> command) throws InterruptedException {
		Waits.await(command, Long.MAX_VALUE);
		try {
			Waits.join(command);
			return true;
		}
		catch (CompletionException ex) {
			StoreException failure = StoreException.from(ex);
			LOG.log(Level.DEBUG, "A report for the fleet view failed", failure);
			if (failure.kind() == StoreException.Kind.DENIED) {
				this.warnings.once("This instance is missing from the fleet view. " + failure.getMessage());
			}
			return false;
		}
	}

}
