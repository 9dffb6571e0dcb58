package dev.distlock.sample.demo;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

import dev.distlock.LockBusyException;
import dev.distlock.LockLostException;
import dev.distlock.LockUnavailableException;
import dev.distlock.sample.demo.Timeline.State;

import org.springframework.dao.DataAccessException;
import org.springframework.dao.EmptyResultDataAccessException;
import org.springframework.stereotype.Component;

/** Puts a step's failure on the timeline, where its caller would else hold for ever. */
@Component
class Failures {

	private static final Duration RETRY_AFTER = Duration.ofSeconds(1);

	private static final int RETRIES = 30;

	private final Timeline timeline;

	Failures(Timeline timeline) {
		this.timeline = timeline;
	}

	<T> T shown(Call call, Step<T> step) throws InterruptedException {
		try {
			return step.run();
		}
		catch (RuntimeException ex) {
			// If the work failed too, the loss is suppressed on its exception.
			if (ex instanceof LockLostException
					|| Stream.of(ex.getSuppressed()).anyMatch(LockLostException.class::isInstance)) {
				addWhenRedisAnswers(call, State.LOST, "loses the lock before its work is done", RETRIES);
			}
			else {
				addWhenRedisAnswers(call, State.FAILED, describe(ex), RETRIES);
			}
			throw ex;
		}
	}

	private static String describe(RuntimeException ex) {
		if (ex instanceof LockBusyException) {
			return "gives up waiting for the lock";
		}
		if (ex instanceof EmptyResultDataAccessException) {
			return "finds no such account";
		}
		boolean outage = ex instanceof LockUnavailableException || ex instanceof DataAccessException;
		return outage ? "stops, as Redis is unavailable" : "fails, and its instance's log says why";
	}

	/** An attempt that timed out may still count, so the page drops repeats. */
	private void addWhenRedisAnswers(Call call, State state, String text, int retries) {
		try {
			this.timeline.add(call, state, text);
		}
		catch (DataAccessException ex) {
			if (retries > 0) {
				CompletableFuture.delayedExecutor(RETRY_AFTER.toMillis(), TimeUnit.MILLISECONDS)
					.execute(() -> addWhenRedisAnswers(call, state, text, retries - 1));
			}
		}
	}

	interface Step<T> {

		T run() throws InterruptedException;

	}

}
