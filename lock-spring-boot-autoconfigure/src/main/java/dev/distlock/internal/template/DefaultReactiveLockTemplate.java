package dev.distlock.internal.template;

import java.util.Objects;
import java.util.function.Function;

import dev.distlock.Lease;
import dev.distlock.LockBusyException;
import dev.distlock.LockRequest;
import dev.distlock.ReactiveLockTemplate;
import dev.distlock.internal.options.LockPlanner;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;

/** Turns requests into plans for the reactive entry point. */
public final class DefaultReactiveLockTemplate implements ReactiveLockTemplate {

	private final LockPlanner planner;

	private final ReactorLocks locks;

	public DefaultReactiveLockTemplate(LockPlanner planner, ReactorLocks locks) {
		this.planner = planner;
		this.locks = locks;
	}

	@Override
	public <T> Flux<T> executeMany(LockRequest request, Function<Lease, ? extends Publisher<T>> work) {
		Objects.requireNonNull(work, "work");
		return this.locks.lock(this.planner.plan(request), work::apply);
	}

	@Override
	public <T> Flux<T> tryExecuteMany(LockRequest request, Function<Lease, ? extends Publisher<T>> work) {
		Objects.requireNonNull(work, "work");
		return this.locks.lock(this.planner.planToSkip(request), new LockedWork<>() {

			@Override
			public Publisher<T> run(Lease lease) {
				return work.apply(lease);
			}

			@Override
			public Publisher<T> refused(Throwable failure) {
				return (failure instanceof LockBusyException) ? Flux.empty() : Flux.error(failure);
			}

		});
	}

}
