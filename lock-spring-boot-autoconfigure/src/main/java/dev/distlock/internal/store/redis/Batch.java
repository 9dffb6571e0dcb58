package dev.distlock.internal.store.redis;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;

import dev.distlock.internal.support.TimeLimits;

/**
 * Gathers the runs of one script for different locks, and sends them as one command. They
 * must all have equally many keys and arguments.
 */
final class Batch {

	/** Redis serves nobody else meanwhile. */
	private static final int MOST = 100;

	private static final long WINDOW = TimeUnit.MILLISECONDS.toNanos(5);

	private final Scripts scripts;

	private final Script script;

	private final BooleanSupplier possible;

	private final AtomicLong lastRun = new AtomicLong(System.nanoTime() - WINDOW);

	/** Guarded by this object's monitor. */
	private List<Run> runs = new ArrayList<>();

	Batch(Scripts scripts, Script script, BooleanSupplier possible) {
		this.scripts = scripts;
		this.script = script;
		this.possible = possible;
	}

	/** Runs it at once, unless it follows another so closely that more will come. */
	CompletableFuture<String> runSoon(List<String> keys, List<String> arguments) {
		long now = System.nanoTime();
		if (now - this.lastRun.getAndSet(now) >= WINDOW || !this.possible.getAsBoolean()) {
			return this.scripts.withQueue(this.script, keys, arguments, false);
		}
		Run run = new Run(keys, arguments, new CompletableFuture<>());
		if (add(run) == 1) {
			TimeLimits.after(WINDOW, this::flush);
		}
		return run.reply();
	}

	/**
	 * Runs it with the next {@link #flush()}, or at once if the server takes no batches.
	 */
	CompletableFuture<String> runAtFlush(List<String> keys, List<String> arguments) {
		if (!this.possible.getAsBoolean()) {
			return this.scripts.withQueue(this.script, keys, arguments, false);
		}
		Run run = new Run(keys, arguments, new CompletableFuture<>());
		add(run);
		return run.reply();
	}

	private int add(Run run) {
		List<Run> full;
		synchronized (this) {
			this.runs.add(run);
			if (this.runs.size() < MOST) {
				return this.runs.size();
			}
			full = take();
		}
		send(full);
		return MOST;
	}

	private synchronized List<Run> take() {
		List<Run> taken = this.runs;
		this.runs = new ArrayList<>();
		return taken;
	}

	void flush() {
		List<Run> taken = take();
		if (!taken.isEmpty()) {
			send(taken);
		}
	}

	private void send(List<Run> batch) {
		List<String> keys = new ArrayList<>();
		List<String> arguments = new ArrayList<>(List.of(Integer.toString(batch.size())));
		for (Run run : batch) {
			keys.addAll(run.keys());
			arguments.addAll(run.arguments());
		}
		CompletableFuture<String[]> lines = Scripts
			.ifRefused(this.scripts.send(this.script, this.script.each(), keys, arguments, false),
					"\n".repeat(batch.size()))
			.thenApply((reply) -> reply.split("\n", -1));
		for (int i = 0; i < batch.size(); i++) {
			Run run = batch.get(i);
			int line = i;
			lines.thenCompose((all) -> all[line].isEmpty() ? alone(run) : CompletableFuture.completedFuture(all[line]))
				.whenComplete((reply, failure) -> {
					if (failure == null) {
						run.reply().complete(reply);
					}
					else {
						run.reply().completeExceptionally(failure);
					}
				});
		}
	}

	private CompletableFuture<String> alone(Run run) {
		return Scripts.afterAWrite(this.scripts.withQueue(this.script, run.keys(), run.arguments(), false));
	}

	private record Run(List<String> keys, List<String> arguments, CompletableFuture<String> reply) {
	}

}
