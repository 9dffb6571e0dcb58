package dev.distlock.benchmarks;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.IntStream;

/** Keys that one instance holds, and the asynchronous waiters for them. */
final class Crowd {

	/** The most that the benchmark waits for one step. */
	static final Duration LIMIT = Duration.ofMinutes(1);

	/** Longer than all steps together, so that no waiter gives up. */
	private static final Duration WAIT = Duration.ofMinutes(10);

	private static final int TAKEN_AT_ONCE = 250;

	private final List<Locks.Hold> holds = new ArrayList<>();

	private final List<CompletableFuture<Void>> waiters = new ArrayList<>();

	private final LongAdder overlaps = new LongAdder();

	/** Takes the keys, and throws if it cannot. */
	Crowd(Locks holder, int keys) throws Exception {
		long end = System.nanoTime() + LIMIT.toNanos();
		for (int first = 0; first < keys; first += TAKEN_AT_ONCE) {
			List<CompletableFuture<Locks.Hold>> taking = IntStream.range(first, Math.min(keys, first + TAKEN_AT_ONCE))
				.mapToObj((number) -> holder.acquireAsync("key" + number, WAIT))
				.toList();
			for (CompletableFuture<Locks.Hold> hold : taking) {
				this.holds.add(hold.get(end - System.nanoTime(), TimeUnit.NANOSECONDS));
			}
		}
	}

	/** Starts all waiters at once, spread over the keys. Each releases what it gets. */
	void enter(Locks waiting, int count) {
		for (int i = 0; i < count; i++) {
			int number = i % this.holds.size();
			this.waiters.add(waiting.acquireAsync("key" + number, WAIT).thenCompose((hold) -> {
				if (this.holds.get(number).isHeld()) {
					this.overlaps.increment();
				}
				return hold.release();
			}));
		}
	}

	/** Releases all keys at once, and then waits for the waiters, up to the limit. */
	Outcome drain() {
		long lost = this.holds.stream().filter((hold) -> !hold.isHeld()).count();
		CompletableFuture<Void> ended = CompletableFuture.allOf(this.waiters.toArray(CompletableFuture[]::new));
		long start = System.nanoTime();
		this.holds.forEach(Locks.Hold::release);
		ended.orTimeout(LIMIT.toSeconds(), TimeUnit.SECONDS).exceptionally((failure) -> {
			System.err.println("A waiter was not served: " + failure);
			return null;
		}).join();
		long nanos = System.nanoTime() - start;
		long unserved = this.waiters.stream().filter((it) -> !it.isDone() || it.isCompletedExceptionally()).count();
		return new Outcome(nanos, lost, unserved, this.overlaps.sum());
	}

	/**
	 * What became of a crowd.
	 *
	 * @param nanos from the first release until the last waiter had ended
	 * @param lost the holder's leases that were lost before their release
	 * @param unserved waiters that failed to get or release their key within the limit
	 * @param overlaps waiters that got a key while the holder's lease was valid
	 */
	record Outcome(long nanos, long lost, long unserved, long overlaps) {

	}

}
