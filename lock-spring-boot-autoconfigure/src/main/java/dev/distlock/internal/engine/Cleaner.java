package dev.distlock.internal.engine;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;

import dev.distlock.internal.store.Burst;
import dev.distlock.internal.store.HoldId;
import dev.distlock.internal.store.LockExecutor;
import dev.distlock.internal.support.Timer;

/**
 * Sends every release, and repeats it for up to a lease: until one is answered or, if an
 * earlier command may still arrive and take the key, throughout. A key that was extended
 * to a minimum hold, for work that then did not start, is tried for that long.
 */
final class Cleaner {

	private static final long FIRST_PAUSE = TimeUnit.MILLISECONDS.toNanos(50);

	private static final long LONGEST_PAUSE = TimeUnit.SECONDS.toNanos(1);

	private final LockExecutor store;

	private final Timer timer;

	private final RetryBudget retries;

	/** The token of each resume that failed within the last lease, and its marker. */
	private final Map<SentToken, HoldId> restoring = new ConcurrentHashMap<>();

	Cleaner(LockExecutor store, Timer timer, RetryBudget retries) {
		this.retries = retries;
		this.store = store;
		this.timer = timer;
	}

	/** Returns the end of the first try, unless that must wait for the retry budget. */
	CompletableFuture<?> abandon(SentToken sent) {
		if (!sent.doubtful()) {
			return release(sent, 0, 0);
		}
		abandonUnanswered(List.of(sent));
		return CompletableFuture.completedFuture(false);
	}

	/**
	 * For the tokens of one command that got no answer. Only the first uses the retry
	 * budget, and the others follow as soon as the store answers it.
	 */
	void abandonUnanswered(List<SentToken> tokens) {
		List<SentToken> doubtful = tokens.stream().map(SentToken::inDoubt).toList();
		repeat(new Release(doubtful.get(0), this.timer.now(), 0, 0, doubtful.subList(1, doubtful.size())),
				RetryBudget.Purpose.RELEASE, 0);
	}

	/**
	 * For a token that has been replaced, which only a late command could write again.
	 */
	void abandonIfDoubtful(SentToken sent) {
		if (sent.doubtful()) {
			abandon(sent);
		}
	}

	/**
	 * Returns the outcome of the first try.
	 * @param keep how long to keep others out
	 * @param extended how long the key may last, if that is more than a lease
	 */
	CompletableFuture<Boolean> release(SentToken sent, long keep, long extended) {
		return send(new Release(sent, this.timer.now(), keep, (keep > 0) ? 0 : extended, List.of()), FIRST_PAUSE);
	}

	/**
	 * Gives a hand-over's marker back the place that a token may have taken, or may yet.
	 * @return the outcome of the first try
	 */
	CompletableFuture<Boolean> restore(SentToken sent, HoldId marker) {
		this.restoring.put(sent, marker);
		this.timer.schedule(sent.lease().toNanos(), () -> this.restoring.remove(sent));
		return swapBack(sent, marker);
	}

	List<SentToken> tokensInPlaceOf(HoldId marker) {
		return this.restoring.keySet().stream().filter((sent) -> marker.equals(this.restoring.get(sent))).toList();
	}

	private CompletableFuture<Boolean> swapBack(SentToken sent, HoldId marker) {
		return this.store.swap(sent.key(), sent.token(), marker, Duration.ZERO).whenComplete((held, failure) -> {
			if (this.restoring.containsKey(sent)) {
				this.retries.schedule((failure != null) ? RetryBudget.Purpose.RELEASE : RetryBudget.Purpose.PRECAUTION,
						LONGEST_PAUSE, () -> swapBack(sent, marker));
			}
		});
	}

	private CompletableFuture<Boolean> send(Release release, long pause) {
		SentToken sent = release.sent();
		Duration keepStill = (release.keep() > 0)
				? Duration.ofNanos(Math.max(0, release.keep() - (this.timer.now() - release.start()))) : Duration.ZERO;
		return Burst.release(this.store, new dev.distlock.internal.store.Release(sent.key(), sent.token(), keepStill))
			.whenComplete((held, failure) -> {
				if (failure == null) {
					answered(release, pause);
				}
				else if (release.keyMayRemain(this.timer.now())) {
					repeat(release, RetryBudget.Purpose.RELEASE, pause);
				}
			});
	}

	private void answered(Release release, long pause) {
		Burst.forEach(release.behind(), (next) -> send(release.ofOnly(next), pause));
		if (release.commandMayComeLate(this.timer.now())) {
			repeat(release.ofOnly(release.sent()), RetryBudget.Purpose.PRECAUTION, pause);
		}
	}

	private void repeat(Release release, RetryBudget.Purpose purpose, long pause) {
		this.retries.schedule(purpose, pause,
				() -> send(release, Math.max(FIRST_PAUSE, Math.min(2 * pause, LONGEST_PAUSE))));
	}

	private record Release(SentToken sent, long start, long keep, long extended, List<SentToken> behind) {

		Release ofOnly(SentToken token) {
			return new Release(token, this.start, this.keep, this.extended, List.of());
		}

		boolean keyMayRemain(long now) {
			return now - this.start < Math.max(this.sent.lease().toNanos(), this.extended);
		}

		boolean commandMayComeLate(long now) {
			return this.sent.doubtful() && now - this.start < this.sent.lease().toNanos();
		}

	}

}
