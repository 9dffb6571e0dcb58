package dev.distlock.internal.autoconfigure;

import dev.distlock.internal.engine.LockEngine;
import dev.distlock.internal.support.Closers;

import org.springframework.context.ApplicationContext;
import org.springframework.context.ApplicationListener;
import org.springframework.context.SmartLifecycle;
import org.springframework.context.event.ContextClosedEvent;

/** Ends all waiting at a stop, and lets holders finish before the store disconnects. */
final class EngineLifecycle implements SmartLifecycle, ApplicationListener<ContextClosedEvent> {

	private final LockEngine engine;

	private final ApplicationContext context;

	private volatile boolean running;

	EngineLifecycle(LockEngine engine, ApplicationContext context) {

		this.engine = engine;
		this.context = context;
	}

	/** Waiters must fail now, or a draining web server would wait for them. */
	@Override
	public void onApplicationEvent(ContextClosedEvent event) {
		if (this.context.equals(event.getApplicationContext())) {
			this.engine.drain();
		}
	}

	@Override
	public boolean supportsAsyncExecution() {
		return false;
	}

	@Override
	public void start() {
		this.running = true;
	}

	@Override
	public void stop() {
		stop(() -> {
		});
	}

	/** Spring waits for the callback up to its time limit for a shutdown phase. */
	@Override
	public void stop(Runnable callback) {
		this.running = false;
		Closers
			.unlessOnlyTheyRemain(this.engine.drain(),
					(closers) -> this.engine.holdsOnly((caller) -> closers.include(caller.worker())))
			.thenRun(callback);
	}

	@Override
	public boolean isRunning() {
		return this.running;
	}

	/** Stops after web servers and schedulers, and just before {@link StoreLifecycle}. */
	@Override
	public int getPhase() {
		return 2;
	}

}
