package dev.distlock.internal.template;

import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.Function;

import dev.distlock.Lease;
import dev.distlock.LockLostException;
import dev.distlock.OnLost;
import dev.distlock.internal.engine.Ending.Released;
import dev.distlock.internal.lease.Acquirer;
import dev.distlock.internal.lease.Acquisition;
import dev.distlock.internal.lease.Callbacks;
import dev.distlock.internal.lease.DefaultLease;
import dev.distlock.internal.lease.HeldLocks;
import dev.distlock.internal.lease.ScopedWork;
import dev.distlock.internal.options.LockPlan;
import dev.distlock.internal.transaction.reactive.ReactiveCall;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/** The entry point for reactive callers. */
public final class ReactorLocks {

	/**
	 * The context key under which WebFlux and WebClient keep the request's observation.
	 */
	private static final String OBSERVATION = "micrometer.observation";

	private static final String TRACE_ID = Trace.class.getName();

	private final Acquirer acquirer;

	private final ScopedWork scoped;

	private final Callbacks callbacks;

	public ReactorLocks(Acquirer acquirer, ScopedWork scoped, Callbacks callbacks) {
		this.acquirer = acquirer;
		this.scoped = scoped;
		this.callbacks = callbacks;
	}

	/** Returns a publisher that takes the lock for each subscription. */
	public <T> Flux<T> lock(LockPlan plan, LockedWork<Publisher<T>> work) {
		// The context has the enclosing locks under this object, so that two applications
		// in one JVM do not re-enter each other's locks.
		return Flux.from((subscriber) -> lock(plan, work,
				(HeldLocks) Objects.requireNonNullElse(Downstream.find(subscriber, this), HeldLocks.NONE))
			.subscribe(subscriber));
	}

	private <T> Flux<T> lock(LockPlan plan, LockedWork<Publisher<T>> work, HeldLocks enclosing) {
		// Completes once the subscriber has its outcome, has cancelled or has died.
		CompletableFuture<Boolean> ended = new CompletableFuture<>();
		return Mono.<Publisher<T>>create((sink) -> {
			Trace trace = traceOf(sink.contextView());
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
					lease.end(Released.UNUSED);
					refused.accept(refusal);
					return;
				}
				Context ofLease = Context.of(Lease.class, lease, this, enclosing.and(lease))
					.putNonNull(OBSERVATION, trace.observation())
					.putNonNull(TRACE_ID, trace.id());
				try {
					sink.success(runAndRelease(lease, call, (held) -> trace.call(() -> work.run(held)), lane,
							() -> ended.complete(true))
						.contextWrite((context) -> call.contextOfWork(context.putAll(ofLease.readOnly()), lease)));
				}
				finally {
					// A cancellation cannot stop the work that this thread has just run,
					// so it may release the lock only from here on.
					ended.thenRun(() -> close(lease, call));
				}
			});
		}).flatMapMany(Function.identity()).doFinally((signal) -> ended.complete(true));
	}

	/**
	 * The work starts inside this trace. Signals are sent outside it, because the code
	 * that they run may belong to another request.
	 */
	private static Trace traceOf(ContextView context) {
		return (context.hasKey(OBSERVATION) || context.hasKey(TRACE_ID))
				? new Trace(context.getOrDefault(OBSERVATION, null), context.getOrDefault(TRACE_ID, null))
				: Trace.current();
	}

	private static CompletableFuture<@Nullable LockLostException> close(DefaultLease lease, ReactiveCall call) {
		CompletableFuture<@Nullable LockLostException> released = lease.end(Released.COMPLETED);
		call.end();
		return released;
	}

	/**
	 * Runs the work until it ends or its lock is lost, and releases before the last
	 * signal.
	 */
	private <T> Flux<T> runAndRelease(DefaultLease lease, ReactiveCall call, LockedWork<Publisher<T>> work,
			Callbacks.Lane lane, Runnable onDeadSubscriber) {
		Executor losses = this.callbacks.losses();
		CompletableFuture<Boolean> lost = new CompletableFuture<>();
		if (lease.options().onLost() != OnLost.LOG && !lease.watch(() -> losses.execute(() -> lost.complete(true)))) {
			lost.complete(true);
		}
		Mono<LockLostException> release = Mono.fromFuture(
				() -> close(lease, call).thenApplyAsync(Function.identity(), lost.isDone() ? losses : lane.results()),
				true);
		// Work that a loss has cut short fails, even if it has already committed.
		Mono<T> outcome = Mono.defer(() -> (lost.isDone() ? release.then(Mono.just(lease.whyNotHeld())) : release))
			.flatMap(Mono::error);
		return new FatalErrors<>(() -> this.scoped.begin(lease, work), onDeadSubscriber)
			.doOnError((failure) -> lease.state().markFailed())
			.takeUntilOther(Mono.fromFuture(lost, true))
			.onErrorResume((failure) -> release.doOnNext(failure::addSuppressed).then(Mono.error(failure)))
			.concatWith(outcome);
	}

}
