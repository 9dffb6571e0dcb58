package dev.distlock.sample.demo;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

import dev.distlock.LockLostException;
import dev.distlock.sample.demo.Timeline.State;

import org.springframework.dao.DataAccessException;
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
			Throwable reason = Stream.of(ex.getSuppressed())
				.filter(LockLostException.class::isInstance)
				.findFirst()
				.orElse(ex);
			State state = (reason instanceof LockLostException) ? State.LOST : State.FAILED;
			String text = "ends with " + reason.getClass().getSimpleName() + ": " + reason.getMessage();
			addWhenRedisAnswers(call, state, text, RETRIES);
			throw ex;
		}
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
