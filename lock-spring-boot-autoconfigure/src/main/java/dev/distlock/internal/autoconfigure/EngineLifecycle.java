package dev.distlock.internal.autoconfigure;

import java.time.Duration;

import dev.distlock.internal.engine.LockEngine;
import dev.distlock.internal.leader.ShutdownWait;

import org.springframework.boot.autoconfigure.context.LifecycleProperties;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ApplicationListener;
import org.springframework.context.SmartLifecycle;
import org.springframework.context.event.ContextClosedEvent;

/**
 * Ends all waiting once servers and containers have stopped, and lets holders finish
 * before the store disconnects.
 */
final class EngineLifecycle implements SmartLifecycle, ApplicationListener<ContextClosedEvent> {

	private final LockEngine engine;

	private final ApplicationContext context;

	private volatile boolean running;

	EngineLifecycle(LockEngine engine, ApplicationContext context) {
		this.engine = engine;
		this.context = context;
	}

	/**
	 * A web server or message container waits for its work, and that work may be waiting
	 * for a key that never comes free. Such a wait is ended within two thirds of the time
	 * that Spring gives the container.
	 */
	@Override
	public void onApplicationEvent(ContextClosedEvent event) {
		if (this.context.equals(event.getApplicationContext())) {
			Duration phase = Binder.get(this.context.getEnvironment())
				.bindOrCreate("spring.lifecycle", LifecycleProperties.class)
				.getTimeoutPerShutdownPhase();
			this.engine.endStalledWaits(phase.dividedBy(3).plusMillis(1));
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
		ShutdownWait
			.of(this.engine.drain(), (shutdown) -> this.engine.holdsOnly((caller) -> shutdown.blocks(caller.worker())))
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
