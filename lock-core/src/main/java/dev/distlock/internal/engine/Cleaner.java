package dev.distlock.internal.engine;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

import dev.distlock.internal.store.Release;
import dev.distlock.internal.support.Timer;
import dev.distlock.internal.support.Waits;
import org.jspecify.annotations.Nullable;

/**
 * Sends every release. It repeats one that fails for as long as the key may remain. If an
 * earlier command for the id got no answer, it repeats the release for a whole lease,
 * since that command may still arrive and take the key.
 */
final class Cleaner {

	private static final long FIRST_PAUSE = TimeUnit.MILLISECONDS.toNanos(50);

	private static final long LONGEST_PAUSE = TimeUnit.SECONDS.toNanos(1);

	private final SafeStore store;

	private final Timer timer;

	private final RetryBudget budget;

	Cleaner(SafeStore store, Timer timer, RetryBudget budget) {
		this.store = store;
		this.timer = timer;
		this.budget = budget;
	}

	Batch newBatch() {
		return new Batch();
	}

	/**
	 * Releases ids that no caller has used. Those with an unknown outcome suggest an
	 * outage, so only the first of them is sent, within the retry budget, and the others
	 * follow once the store answers it.
	 * @return the end of the first tries that need not wait for the budget
	 */
	CompletableFuture<?> abandon(List<SentId> ids) {
		List<SentId> unanswered = ids.stream().filter(SentId::outcomeUnknown).toList();
		if (!unanswered.isEmpty()) {
			Task first = new Task(unanswered.get(0), this.timer.now(), 0, 0, unanswered.subList(1, unanswered.size()));
			repeat(first, RetryBudget.Purpose.RELEASE, 0);
		}
		Batch batch = newBatch();
		CompletableFuture<?>[] answers = ids.stream()
			.filter((sent) -> !sent.outcomeUnknown())
			.map((sent) -> batch.release(sent, 0, 0))
			.toArray(CompletableFuture[]::new);
		batch.send(false);
		return CompletableFuture.allOf(answers);
	}

	/**
	 * For an id that a swap has replaced, which only a late command could write again.
	 */
	void abandonReplaced(SentId sent) {
		if (sent.outcomeUnknown()) {
			abandon(List.of(sent));
		}
	}

	private void afterTry(Task task, long pause, @Nullable Throwable failure) {
		long age = this.timer.now() - task.start();
		long lease = task.sentId().lease().toNanos();
		if (failure != null) {
			if (age < Math.max(lease, task.extendedFor())) {
				repeat(task, RetryBudget.Purpose.RELEASE, pause);
			}
			return;
		}
		if (!task.behind().isEmpty()) {
			sendAll(task.behind().stream().map(task::forOnly).toList(), pause);
		}
		if (task.sentId().outcomeUnknown() && age < lease) {
			repeat(task.forOnly(task.sentId()), RetryBudget.Purpose.PRECAUTION, pause);
		}
	}

	private void repeat(Task task, RetryBudget.Purpose purpose, long pause) {
		long nextPause = Math.max(FIRST_PAUSE, Math.min(2 * pause, LONGEST_PAUSE));
		this.budget.schedule(purpose, pause, () -> sendAll(List.of(task), nextPause));
	}

	private void sendAll(List<Task> tasks, long pause) {
		Batch batch = newBatch();
		tasks.forEach((task) -> batch.add(task, pause));
		batch.send(false);
	}

	/** Gathers releases, so that the store can send them together. For one thread. */
	final class Batch {

		private final List<Release> releases = new ArrayList<>(0);

		private final List<CompletableFuture<Boolean>> answers = new ArrayList<>(0);

		/**
		 * Adds a release. Times are in nanoseconds from now.
		 * @param keepFor how long to keep others out
		 * @param extendedFor how long the key would last by itself, if that may be more
		 * than a lease
		 * @return whether the id held the key, by the answer to the first try
		 */
		CompletableFuture<Boolean> release(SentId sent, long keepFor, long extendedFor) {
			return add(new Task(sent, Cleaner.this.timer.now(), keepFor, (keepFor > 0) ? 0 : extendedFor, List.of()),
					FIRST_PAUSE);
		}

		private CompletableFuture<Boolean> add(Task task, long pause) {
			long keepStill = Math.max(0, task.keepFor() - (Cleaner.this.timer.now() - task.start()));
			CompletableFuture<Boolean> answer = new CompletableFuture<>();
			this.releases.add(new Release(task.sentId().key(), task.sentId().id(), Duration.ofNanos(keepStill)));
			this.answers.add(answer);
			return answer.whenComplete((held, failure) -> afterTry(task, pause, failure));
		}

		/** Must be called once, when all have been added. */
		void send(boolean mayBlock) {
			if (!this.releases.isEmpty()) {
				Iterator<CompletableFuture<Boolean>> replies = Cleaner.this.store.releaseAll(this.releases, mayBlock)
					.iterator();
				this.answers.forEach((answer) -> Waits.forward(replies.next(), answer));
			}
		}

	}

	/**
	 * One id's release, from its first try at {@code start}.
	 *
	 * @param behind the ids that are released once the store has answered this release
	 */
	private record Task(SentId sentId, long start, long keepFor, long extendedFor, List<SentId> behind) {

		Task forOnly(SentId other) {
			return new Task(other, this.start, this.keepFor, this.extendedFor, List.of());
		}

	}

}
