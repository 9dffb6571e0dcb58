package dev.distlock.internal.template;

import java.util.Objects;
import java.util.function.Function;

import dev.distlock.Lease;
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

}
