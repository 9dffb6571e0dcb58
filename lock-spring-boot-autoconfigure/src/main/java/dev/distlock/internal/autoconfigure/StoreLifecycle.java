package dev.distlock.internal.autoconfigure;

import dev.distlock.internal.engine.LockEngine;

import org.springframework.context.SmartLifecycle;

/**
 * Keeps the store connected for as long as the Redis connection factory runs. It has a
 * phase of its own, since Spring moves on without a word if a holder does not finish.
 */
final class StoreLifecycle implements SmartLifecycle {

	private final LockEngine engine;

	private volatile boolean running;

	StoreLifecycle(LockEngine engine) {
		this.engine = engine;
	}

	@Override
	public void start() {
		this.engine.start();
		this.running = true;
	}

	@Override
	public void stop() {
		this.running = false;
		this.engine.stop();
	}

	@Override
	public boolean isRunning() {
		return this.running;
	}

	/** The factory's is 0. */
	@Override
	public int getPhase() {
		return 1;
	}

}
