package dev.distlock.internal.engine;

import java.util.ArrayDeque;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

import dev.distlock.internal.support.Timer;
import org.jspecify.annotations.Nullable;

/**
 * The one budget for commands that are sent again, so that they cannot keep an outage
 * going. A caller's first and last try, a first release and renewals never wait for it.
 */
final class RetryBudget {

	/** The budget is 200 commands a second. */
	private static final long INTERVAL = TimeUnit.MILLISECONDS.toNanos(5);

	private static final int BURST = 50;

	private static final int MOST_QUEUED = 100_000;

	private static final List<Purpose> WAITERS_FIRST = List.of(Purpose.values());

	/**
	 * The order of every fourth turn. Otherwise the waiters on one broken server could
	 * use the whole budget, and keys on other servers would stay taken.
	 */
	private static final List<Purpose> RELEASES_FIRST = List.of(Purpose.RELEASE, Purpose.WAITER, Purpose.PRECAUTION);

	private final Timer timer;

	/** This object's monitor guards the fields from here on. */
	private final Map<Purpose, Queue<Retry>> due = new EnumMap<>(Purpose.class);

	private long permits = BURST;

	private long granted;

	private long refilledAt;

	private boolean planned;

	RetryBudget(Timer timer) {
		this.timer = timer;
		this.refilledAt = timer.now();
		Stream.of(Purpose.values()).forEach((purpose) -> this.due.put(purpose, new ArrayDeque<>()));
	}

	/**
	 * Runs the task after the pause, once the budget allows. If too many are waiting, the
	 * task is dropped. That is safe: a key expires by itself, and a waiter still has its
	 * last try.
	 */
	Future<?> schedule(Purpose purpose, long pause, Runnable task) {
		Retry retry = new Retry(task, new CompletableFuture<>());
		if (pause == 0) {
			enqueue(purpose, retry);
		}
		else {
			Future<?> alarm = this.timer.schedule(pause, () -> enqueue(purpose, retry));
			retry.handle().whenComplete((done, cancelled) -> alarm.cancel(false));
		}
		return retry.handle();
	}

	/** A waiter's retry that was answered pays for two more, so a recovery is quick. */
	void answered() {
		synchronized (this) {
			Queue<Retry> waiters = queue(Purpose.WAITER);
			if (waiters.isEmpty()) {
				return;
			}
			this.permits = Math.min(BURST, this.permits + 2);
		}
		this.timer.schedule(0, this::runDue);
	}

	private void enqueue(Purpose purpose, Retry retry) {
		synchronized (this) {
			if (queue(purpose).size() < MOST_QUEUED) {
				queue(purpose).add(retry);
			}
		}
		runDue();
	}

	private void runDue() {
		for (Retry retry = next(); retry != null; retry = next()) {
			retry.task().run();
		}
	}

	private synchronized @Nullable Retry next() {
		long earned = (this.timer.now() - this.refilledAt) / INTERVAL;
		this.refilledAt += earned * INTERVAL;
		this.permits = Math.min(BURST, this.permits + earned);
		for (Purpose purpose : (this.granted % 4 == 3) ? RELEASES_FIRST : WAITERS_FIRST) {
			Queue<Retry> queue = queue(purpose);
			while (!queue.isEmpty() && queue.element().handle().isCancelled()) {
				queue.remove();
			}
			if (!queue.isEmpty()) {
				if (this.permits > 0) {
					this.permits--;
					this.granted++;
					return queue.remove();
				}
				plan();
			}
		}
		return null;
	}

	private void plan() {
		if (!this.planned) {
			this.planned = true;
			this.timer.schedule(4 * INTERVAL, () -> {
				synchronized (this) {
					this.planned = false;
				}
				runDue();
			});
		}
	}

	private Queue<Retry> queue(Purpose purpose) {
		return Objects.requireNonNull(this.due.get(purpose));
	}

	/** What a retry is for, most urgent first. */
	enum Purpose {

		/** A caller waits for it. */
		WAITER,

		/** The store may hold a hold id that nobody uses. */
		RELEASE,

		/** The store had no such hold id, but a late command may yet write it. */
		PRECAUTION

	}

	private record Retry(Runnable task, CompletableFuture<Boolean> handle) {
	}

}
