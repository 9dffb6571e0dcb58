package dev.distlock.internal.template;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;

import dev.distlock.Lease;
import dev.distlock.internal.lease.DefaultLease;

/**
 * The result of {@code acquireAsync}. A caller that blocks on this future goes on in its
 * own transaction. So it gets what a blocking {@code acquire} gives: fresh reads, and a
 * lock that is kept until the commit.
 */
final class PendingLease extends CompletableFuture<Lease> {

	private final Thread caller = Thread.currentThread();

	private final Consumer<DefaultLease> adopt;

	/** Only the caller's thread uses this field. */
	private boolean adopted;

	PendingLease(Consumer<DefaultLease> adopt) {
		this.adopt = adopt;
	}

	@Override
	public Lease join() {
		return adopted(super.join());
	}

	@Override
	public Lease get() throws InterruptedException, ExecutionException {
		return adopted(super.get());
	}

	@Override
	public Lease get(long time, TimeUnit unit) throws InterruptedException, ExecutionException, TimeoutException {
		return adopted(super.get(time, unit));
	}

	private Lease adopted(Lease result) {
		if (Thread.currentThread().equals(this.caller) && !this.adopted && result instanceof DefaultLease lease
				&& lease.isHeld()) {
			this.adopted = true;
			this.adopt.accept(lease);
		}
		return result;
	}

}
