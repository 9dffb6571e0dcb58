package dev.distlock.internal.template;

import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.Function;

import dev.distlock.Lease;
import dev.distlock.LockLostException;
import dev.distlock.OnLost;
import dev.distlock.internal.lease.Acquirer;
import dev.distlock.internal.lease.Acquisition;
import dev.distlock.internal.lease.Callbacks;
import dev.distlock.internal.lease.DefaultLease;
import dev.distlock.internal.lease.HeldLocks;
import dev.distlock.internal.lease.ScopedWork;
import dev.distlock.internal.lease.Trace;
import dev.distlock.internal.options.LockPlan;
import dev.distlock.internal.transaction.reactive.ReactiveCall;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.util.context.Context;

/** The entry point for reactive callers. */
public final class ReactorLocks {

	private final Acquirer acquirer;

	private final ScopedWork scoped;

	private final Callbacks callbacks;

	public ReactorLocks(Acquirer acquirer, ScopedWork scoped, Callbacks callbacks) {
		this.acquirer = acquirer;
		this.scoped = scoped;
		this.callbacks = callbacks;
	}

	public <T> Flux<T> lock(LockPlan plan, LockedWork<Publisher<T>> work) {
		// Under this object, which every method and template of one application shares.
		return Flux.from((subscriber) -> lock(plan, work,
				(HeldLocks) Objects.requireNonNullElse(Downstream.find(subscriber, this), HeldLocks.NONE))
			.subscribe(subscriber));
	}

	private <T> Flux<T> lock(LockPlan plan, LockedWork<Publisher<T>> work, HeldLocks enclosing) {
		CompletableFuture<Boolean> ended = new CompletableFuture<>();
		return Mono.<Publisher<T>>create((sink) -> {
			Trace trace = ReactorTraces.of(sink.contextView());
			Callbacks.Lane lane = this.callbacks.forCaller();
			ReactiveCall call = new ReactiveCall(plan, enclosing, sink.contextView(), lane.results());
			ended.thenRun(call::endUnlessGranted);
			Acquisition acquisition = trace.call(() -> this.acquirer.start(plan, call));
			ended.thenRun(() -> acquisition.cancel(false));
			Consumer<Throwable> refused = (refusal) -> {
				call.end();
				sink.success(
						new FatalErrors<>(() -> trace.call(() -> work.refused(refusal)), () -> ended.complete(true)));
			};
			acquisition.deliver(enclosing, lane, ended::isDone, refused, (lease) -> {
				try {
					call.accept(lease);
				}
				catch (RuntimeException refusal) {
					lease.giveBack();
					refused.accept(refusal);
					return;
				}
				Context ofLease = ReactorTraces.put(trace, Context.of(Lease.class, lease, this, enclosing.and(lease)));
				try {
					sink.success(hold(lease, call, (held) -> trace.call(() -> work.run(held)), lane,
							() -> ended.complete(true))
						.contextWrite((context) -> call.contextOfWork(context.putAll(ofLease.readOnly()), lease)));
				}
				finally {
					// Only now: a cancellation cannot stop work on this thread.
					ended.thenRun(() -> close(lease, call));
				}
			});
		}).flatMapMany(Function.identity()).doFinally((signal) -> ended.complete(true));
	}

	private static CompletableFuture<@Nullable LockLostException> close(DefaultLease lease, ReactiveCall call) {
		CompletableFuture<@Nullable LockLostException> released = lease.release();
		call.end();
		return released;
	}

	private <T> Flux<T> hold(DefaultLease lease, ReactiveCall call, LockedWork<Publisher<T>> work, Callbacks.Lane lane,
			Runnable end) {
		Executor losses = this.callbacks.losses();
		CompletableFuture<Boolean> lost = new CompletableFuture<>();
		if (lease.options().onLost() != OnLost.LOG && !lease.watch(() -> losses.execute(() -> lost.complete(true)))) {
			lost.complete(true);
		}
		Mono<LockLostException> release = Mono.fromFuture(
				() -> close(lease, call).thenApplyAsync(Function.identity(), lost.isDone() ? losses : lane.results()),
				true);
		// Work that was cut short must fail, even if it has closed its lease or
		// committed.
		Mono<T> outcome = Mono.defer(() -> (lost.isDone() ? release.then(Mono.just(lease.whyNotHeld())) : release))
			.flatMap(Mono::error);
		return new FatalErrors<>(() -> this.scoped.begin(lease, work), end).doOnError((failure) -> lease.markFailed())
			.takeUntilOther(Mono.fromFuture(lost, true))
			.onErrorResume((failure) -> release.doOnNext((loss) -> DefaultLease.suppress(loss, failure))
				.then(Mono.error(failure)))
			.concatWith(outcome);
	}

}
