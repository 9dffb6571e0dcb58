package dev.distlock.internal.template;

import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.function.Function;

import dev.distlock.Lease;
import dev.distlock.LockCallback;
import dev.distlock.LockRequest;
import dev.distlock.LockTemplate;
import dev.distlock.internal.lease.HandOverText;
import dev.distlock.internal.options.LockPlanner;
import dev.distlock.internal.options.Overrides;
import dev.distlock.internal.options.Purpose;
import org.jspecify.annotations.Nullable;

/** Turns requests into plans for the blocking and the future entry points. */
public final class DefaultLockTemplate implements LockTemplate {

	private static final Overrides READER = Overrides.of((set) -> set.shared = true);

	private static final Overrides WRITER = Overrides.of((set) -> set.purpose = Purpose.Role.WRITER);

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
	public <T, E extends Exception> Optional<T> tryExecute(LockRequest request,
			LockCallback<? extends @Nullable T, E> work) throws E {
		Objects.requireNonNull(work, "work");
		return this.blocking.executeUnlessBusy(this.planner.planToSkip(request),
				(lease) -> Optional.ofNullable(work.call(lease)));
	}

	@Override
	public <T> CompletableFuture<T> executeAsync(LockRequest request,
			Function<Lease, ? extends CompletionStage<T>> work) {
		Objects.requireNonNull(work, "work");
		return this.futures.execute(this.planner.plan(request), work::apply);
	}

	@Override
	public Lease resume(String handedOver) {
		return this.blocking.acquire(HandOverText.parse(handedOver, this.planner));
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
		return view(request, Overrides.NONE, request.isShared());
	}

	@Override
	public ReadWriteLock asReadWriteLock(LockRequest request) {
		return new LockView.Pair(view(request, READER, true), view(request, WRITER, false));
	}

	private Lock view(LockRequest request, Overrides mode, boolean shared) {
		return new LockView(this.blocking, new LockView.Id(this.planner.identityOf(request), shared),
				(waitTime) -> this.planner.plan(request, mode.with((set) -> set.waitTime = waitTime)));
	}

}
