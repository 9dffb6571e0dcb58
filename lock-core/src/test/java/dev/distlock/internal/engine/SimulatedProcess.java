package dev.distlock.internal.engine;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;

import dev.distlock.internal.support.Timer;

/**
 * One JVM, as its engine's timer. While it is paused, its tasks wait, and the clock, the
 * store and the other processes go on.
 */
final class SimulatedProcess implements Timer {

	final String name;

	private final Simulation simulation;

	private final List<Future<?>> engineTasks = new ArrayList<>();

	private long pausedUntil = -100;

	private boolean closed;

	SimulatedProcess(Simulation simulation, String name) {
		this.simulation = simulation;
		this.name = name;
	}

	@Override
	public long now() {
		return this.simulation.timer.now();
	}

	@Override
	public Future<?> schedule(long delay, Runnable task) {
		CompletableFuture<Boolean> handle = new CompletableFuture<>();
		this.engineTasks.add(handle);
		this.simulation.afterNanos(delay, () -> whenRunning(() -> {
			if (!this.closed && handle.complete(true)) {
				task.run();
			}
		}));
		return handle;
	}

	@Override
	public void close() {
		this.closed = true;
	}

	/** Runs an event on another thread than the timer's, so also after a close. */
	void after(long millis, Runnable event) {
		this.simulation.after(millis, () -> whenRunning(event));
	}

	/** After a pause, the threads go on in any order. */
	private void whenRunning(Runnable event) {
		long left = this.pausedUntil - this.simulation.now();
		if (left > 0) {
			after(left + this.simulation.dice.between(0, 1), event);
		}
		else {
			event.run();
		}
	}

	void pause(long millis) {
		this.simulation.trace.add(this.name, "is paused for", millis);
		this.pausedUntil = Math.max(this.pausedUntil, this.simulation.now() + millis);
	}

	/** Whether a pause may have kept any task from running at or after that time. */
	boolean wasPausedSince(long millis) {
		return this.pausedUntil + 3 >= millis;
	}

	boolean isClosed() {
		return this.closed;
	}

	boolean hasEngineTasks() {
		this.engineTasks.removeIf(Future::isDone);
		return !this.closed && !this.engineTasks.isEmpty();
	}

	@Override
	public String toString() {
		return this.name;
	}

}
