package dev.distlock.internal.engine;

import java.util.concurrent.atomic.AtomicInteger;

/** Counts this instance's waiters, and the keys that they wait for. */
final class Crowd {

	/** That many take about a gigabyte of heap. */
	static final int MOST_WAITERS = 500_000;

	private final AtomicInteger waiters = new AtomicInteger();

	private final AtomicInteger keys = new AtomicInteger();

	void enter(boolean firstForItsKey) {
		this.waiters.incrementAndGet();
		if (firstForItsKey) {
			this.keys.incrementAndGet();
		}
	}

	void leave(boolean lastForItsKey) {
		this.waiters.decrementAndGet();
		if (lastForItsKey) {
			this.keys.decrementAndGet();
		}
	}

	int waiters() {
		return this.waiters.get();
	}

	int keys() {
		return this.keys.get();
	}

}
