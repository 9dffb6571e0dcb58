package dev.distlock.internal.template;

import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

import dev.distlock.Lease;
import dev.distlock.LockLostException;
import dev.distlock.LockRequest;
import dev.distlock.ReactiveLockTemplate;
import dev.distlock.internal.engine.Hold;
import dev.distlock.internal.options.LockPlan;
import dev.distlock.internal.options.OnLost;
import dev.distlock.internal.options.Option;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.util.context.Context;

/** The reactive face of the engine. */
public final class ReactorLocks implements ReactiveLockTemplate {

	private final Acquirer acquirer;

	public ReactorLocks(Acquirer acquirer) {
		this.acquirer = acquirer;
	}

	@Override
	public <T> Flux<T> executeMany(LockRequest request, Function<Lease, ? extends Publisher<T>> work) {
		Objects.requireNonNull(work, "work");
		return lock(this.acquirer.planner.plan(request), work::apply);
	}

	public <T> Flux<T> lock(LockPlan plan, LockedWork<Publisher<T>> work) {
		// Under the acquirer, which every method and template of one application shares.
		return Flux.from((subscriber) -> lock(plan, work, (Enclosing) Downstream.find(subscriber, this.acquirer))
			.subscribe(subscriber));
	}

	private <T> Flux<T> lock(LockPlan plan, LockedWork<Publisher<T>> work, @Nullable Enclosing enclosing) {
		CompletableFuture<Boolean> ended = new CompletableFuture<>();
		return Mono.<Publisher<T>>create((sink) -> {
			Callbacks.Lane lane = this.acquirer.callbacks.forCaller();
			Acquisition acquisition = this.acquirer.start(plan, (key) -> Enclosing.find(enclosing, key), false);
			ended.thenRun(() -> acquisition.cancel(false));
			acquisition.deliver(lane, ended::isDone,
					(refusal) -> sink
						.success(new FatalErrors<>(() -> work.refused(refusal), () -> ended.complete(true))),
					(lease) -> {
						try {
							sink.success(hold(lease, work, lane, () -> ended.complete(true)).contextWrite(
									Context.of(Lease.class, lease, this.acquirer, new Enclosing(lease, enclosing))));
						}

						finally {
							// Only now: a cancellation cannot stop work on this thread.
							ended.thenRun(() -> lease.release(false));
						}
					});
		}).flatMapMany(Function.identity()).doFinally((signal) -> ended.complete(true));
	}

	private <T> Flux<T> hold(DefaultLease lease, LockedWork<Publisher<T>> work, Callbacks.Lane lane, Runnable end) {
		Callbacks threads = this.acquirer.callbacks;
		CompletableFuture<Boolean> lost = new CompletableFuture<>();
		if (lease.plan.options().get(Option.ON_LOST) != OnLost.LOG
				&& !lease.watch(() -> threads.losses.execute(() -> lost.complete(true)))) {
			lost.complete(true);
		}
		Mono<LockLostException> release = Mono.fromFuture(() -> lease.release(false)
			.thenApplyAsync(Function.identity(), lost.isDone() ? threads.losses : lane.results()), true);
		// Work that was cut short must fail, even if it has closed its lease or
		// committed.
		Mono<T> outcome = Mono.defer(() -> (lost.isDone() ? release.then(Mono.just(lease.loss())) : release))
			.flatMap(Mono::error);
		return new FatalErrors<>(() -> this.acquirer.begin(lease, work), end)
			.takeUntilOther(Mono.fromFuture(lost, true))
			.onErrorResume((failure) -> release.doOnNext((loss) -> DefaultLease.suppress(loss, failure))
				.then(Mono.error(failure)))
			.concatWith(outcome);
	}

	/** The leases of the subscribers downstream, innermost first. */
	private record Enclosing(DefaultLease lease, @Nullable Enclosing outer) {

		static @Nullable Hold find(@Nullable Enclosing from, String key) {
			if (from == null) {
				return null;
			}
			Hold hold = from.lease.holdOn(key);
			return (hold != null) ? hold : find(from.outer, key);
		}

	}

}
