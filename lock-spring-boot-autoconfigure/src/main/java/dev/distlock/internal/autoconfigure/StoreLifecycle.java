package dev.distlock.internal.autoconfigure;

import dev.distlock.internal.engine.LockEngine;
import dev.distlock.internal.observability.fleet.Reporter;
import dev.distlock.internal.options.LockPlanner;
import dev.distlock.internal.transaction.guard.GuardHook;

import org.springframework.beans.factory.ObjectProvider;
import org.springframework.context.SmartLifecycle;

/**
 * Keeps the store connected for as long as the Redis connection factory runs. This cannot
 * be part of {@link EngineLifecycle}: if a holder outlasts that phase, Spring moves on to
 * the next phase without telling the bean.
 */
final class StoreLifecycle implements SmartLifecycle {

	private final LockEngine engine;

	private final LockPlanner planner;

	private final ObjectProvider<GuardHook> guard;

	private final Reporter reporter;

	private volatile boolean running;

	StoreLifecycle(LockEngine engine, LockPlanner planner, ObjectProvider<GuardHook> guard, Reporter reporter) {
		this.engine = engine;
		this.planner = planner;
		this.guard = guard;
		this.reporter = reporter;
	}

	@Override
	public void start() {
		this.guard.ifUnique((hook) -> hook.start(this.planner.hasGuardedLocks()));
		this.engine.start();
		this.reporter.start();
		this.running = true;
	}

	@Override
	public void stop() {
		this.running = false;
		this.reporter.stop();
		this.guard.ifUnique(GuardHook::stop);
		this.engine.stop();
	}

	@Override
	public boolean isRunning() {
		return this.running;
	}

	/** Stops just before the Redis connection factory, whose phase is 0. */
	@Override
	public int getPhase() {
		return 1;
	}

}
