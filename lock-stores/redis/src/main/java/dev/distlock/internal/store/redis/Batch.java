package dev.distlock.internal.store.redis;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;

import dev.distlock.internal.support.TimeLimits;

/**
 * Runs one script for many locks in few commands, where {@link Sharding} allows it. A run
 * that fails inside a batch is repeated alone, which shows its real error.
 */
final class Batch {

	/** Redis serves nobody else while a batch runs. */
	private static final int MOST_RUNS = 100;

	private static final long WINDOW = TimeUnit.MILLISECONDS.toNanos(5);

	private final Scripts scripts;

	private final Sharding sharding;

	private final Script script;

	private final AtomicLong lastRunAt = new AtomicLong(System.nanoTime() - WINDOW);

	/** This object's monitor guards the runs of the open window, and their replies. */
	private final List<Run> gathered = new ArrayList<>();

	private CompletableFuture<List<CompletableFuture<String>>> replies = new CompletableFuture<>();

	Batch(Scripts scripts, Sharding sharding, Script script) {
		this.scripts = scripts;
		this.sharding = sharding;
		this.script = script;
	}

	/**
	 * Sends the run at once, unless it follows another so closely that more will come.
	 */
	CompletableFuture<String> runSoon(Run run) {
		long now = System.nanoTime();
		boolean followsAnother = now - this.lastRunAt.getAndSet(now) < WINDOW;
		return (followsAnother && this.sharding.mayBatch(run.key())) ? gather(run) : runAlone(run);
	}

	private synchronized CompletableFuture<String> gather(Run run) {
		int place = this.gathered.size();
		this.gathered.add(run);
		if (place == 0) {
			this.replies = TimeLimits.completeAfter(WINDOW, new CompletableFuture<>())
				.thenApply((due) -> runAll(takeGathered()));
		}
		return this.replies.thenCompose((all) -> all.get(place));
	}

	private synchronized List<Run> takeGathered() {
		List<Run> runs = List.copyOf(this.gathered);
		this.gathered.clear();
		return runs;
	}

	/** Returns the reply to each run, in order. */
	List<CompletableFuture<String>> runAll(List<Run> runs) {
		if (!runs.stream().allMatch((run) -> this.sharding.mayBatch(run.key()))) {
			return runs.stream().map(this::runAlone).toList();
		}
		List<CompletableFuture<String>> all = new ArrayList<>(runs.size());
		for (int from = 0; from < runs.size(); from += MOST_RUNS) {
			all.addAll(runTogether(runs.subList(from, Math.min(from + MOST_RUNS, runs.size()))));
		}
		return all;
	}

	private List<CompletableFuture<String>> runTogether(List<Run> runs) {
		List<String> keys = new ArrayList<>();
		List<String> arguments = new ArrayList<>(List.of(Integer.toString(runs.size())));
		for (Run run : runs) {
			keys.addAll(run.keys());
			arguments.addAll(run.arguments());
		}
		// An empty line stands for a run that failed, perhaps after it had written.
		CompletableFuture<String[]> lines = Scripts
			.ifRefused(this.scripts.send(this.script, this.script.each(), keys, arguments, false),
					"\n".repeat(runs.size()))
			.thenApply((reply) -> reply.split("\n", -1));
		return IntStream.range(0, runs.size())
			.mapToObj((i) -> lines.thenCompose((all) -> all[i].isEmpty() ? Scripts.afterAWrite(runAlone(runs.get(i)))
					: CompletableFuture.completedFuture(all[i])))
			.toList();
	}

	private CompletableFuture<String> runAlone(Run run) {
		return this.scripts.withQueue(this.script, run.keys(), run.arguments(), false);
	}

	/**
	 * The script's keys and arguments for one lock. All runs must have equally many.
	 *
	 * @param key the lock's key as the engine knows it
	 */
	record Run(String key, List<String> keys, List<String> arguments) {
	}

}
