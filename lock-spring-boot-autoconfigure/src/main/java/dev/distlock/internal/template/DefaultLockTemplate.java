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

/** The blocking face of the engine. */
public final class DefaultLockTemplate implements LockTemplate {

	private final Acquirer acquirer;

	private final LockPlanner planner;

	public DefaultLockTemplate(Acquirer acquirer) {
		this.acquirer = acquirer;
		this.planner = acquirer.planner;
	}

	@Override
	public <T extends @Nullable Object, E extends Exception> T execute(LockRequest request, LockCallback<T, E> work)
			throws E {
		Objects.requireNonNull(work, "work");
		try (Scoped scoped = this.acquirer.enter(this.planner.plan(request))) {
			return work.call(scoped.lease);
		}
	}

	@Override
	public Lease acquire(LockRequest request) {
		return this.acquirer.start(this.planner.plan(request), Acquisition.UNSCOPED, true).await();
	}

	@Override
	public CompletableFuture<Lease> acquireAsync(LockRequest request) {
		return new FutureLocks(this.acquirer).acquire(this.planner.plan(request));
	}

	@Override
	public Optional<Lease> current() {
		return this.acquirer.scope.innermostAtWork().filter(Scoped::isOfThisTask).map(Scoped::lease);
	}

	@Override
	public Lock asLock(LockRequest request) {
		return new LockView(this.acquirer, request, Overrides.NONE);
	}

	@Override
	public ReadWriteLock asReadWriteLock(LockRequest request) {
		return new LockView.Pair(new LockView(this.acquirer, request, LockView.READER),
				new LockView(this.acquirer, request, LockView.WRITER));
	}

}
