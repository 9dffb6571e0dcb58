package dev.distlock.internal.engine;

import java.util.Comparator;
import java.util.PriorityQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;

import dev.distlock.internal.support.Timer;

/** A clock that moves only when told to. For use from one thread. */
public final class ManualTimer implements Timer {

	/** Close to the wrap-around, which {@code System.nanoTime()} may be too. */
	private static final long ORIGIN = Long.MAX_VALUE - TimeUnit.SECONDS.toNanos(20);

	private final PriorityQueue<Task> tasks = new PriorityQueue<>(
			Comparator.comparingLong(Task::at).thenComparingLong(Task::order));

	private long elapsed;

	private long scheduled;

	@Override
	public long now() {
		return ORIGIN + this.elapsed;
	}

	@Override
	public Future<?> schedule(long delay, Runnable action) {
		Task task = new Task(this.elapsed + Math.max(0, delay), this.scheduled++, action, new CompletableFuture<>());
		this.tasks.add(task);
		return task.handle();
	}

	public void advance(long millis) {
		long end = this.elapsed + TimeUnit.MILLISECONDS.toNanos(millis);
		while (!this.tasks.isEmpty() && this.tasks.peek().at() <= end) {
			Task task = this.tasks.remove();
			this.elapsed = Math.max(this.elapsed, task.at());
			if (!task.handle().isCancelled()) {
				task.action().run();
			}
		}
		this.elapsed = end;
	}

	/** Moves the clock and runs nothing, as when the process is paused. */
	public void pause(long millis) {
		this.elapsed += TimeUnit.MILLISECONDS.toNanos(millis);
	}

	public long pending() {
		return this.tasks.stream().filter((task) -> !task.handle().isCancelled()).count();
	}

	@Override
	public void close() {
		this.tasks.clear();
	}

	private record Task(long at, long order, Runnable action, Future<?> handle) {
	}

}
