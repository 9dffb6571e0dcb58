package dev.distlock.internal.template;

import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReadWriteLock;

import dev.distlock.Lease;
import dev.distlock.LockCallback;
import dev.distlock.LockRequest;
import dev.distlock.LockTemplate;
import dev.distlock.internal.options.LockPlanner;
import dev.distlock.internal.options.Overrides;
import org.jspecify.annotations.Nullable;

/** Turns requests into plans for the blocking and the future entry points. */
public final class DefaultLockTemplate implements LockTemplate {

	private final LockPlanner planner;

	private final BlockingLocks blocking;

	private final FutureLocks futures;

	public DefaultLockTemplate(LockPlanner planner, BlockingLocks blocking, FutureLocks futures) {
		this.planner = planner;
		this.blocking = blocking;
		this.futures = futures;
	}

	@Override
	public <T extends @Nullable Object, E extends Exception> T execute(LockRequest request, LockCallback<T, E> work)
			throws E {
		Objects.requireNonNull(work, "work");
		return this.blocking.execute(this.planner.plan(request), work::call);
	}

	@Override
	public Lease acquire(LockRequest request) {
		return this.blocking.acquire(this.planner.plan(request));
	}

	@Override
	public CompletableFuture<Lease> acquireAsync(LockRequest request) {
		return this.futures.acquire(this.planner.plan(request));
	}

	@Override
	public Optional<Lease> current() {
		return this.blocking.current();
	}

	@Override
	public Lock asLock(LockRequest request) {
		return new LockView(this.planner, this.blocking, request, Overrides.NONE);
	}

	@Override
	public ReadWriteLock asReadWriteLock(LockRequest request) {
		return new LockView.Pair(new LockView(this.planner, this.blocking, request, LockView.READER),
				new LockView(this.planner, this.blocking, request, LockView.WRITER));
	}

}
