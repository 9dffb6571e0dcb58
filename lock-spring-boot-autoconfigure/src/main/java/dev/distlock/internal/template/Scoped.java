package dev.distlock.internal.template;

import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ForkJoinWorkerThread;

import dev.distlock.Lease;
import dev.distlock.internal.options.OnLost;
import dev.distlock.internal.options.Option;
import org.jspecify.annotations.Nullable;

/** The stretch during which a lease belongs to the thread that created this. */
public final class Scoped implements AutoCloseable {

	final DefaultLease lease;

	/** Which {@code Lock} may unlock it, if one took it. */
	final @Nullable Object lockId;

	final Thread thread = Thread.currentThread();

	/** The manager on which the locked method has begun a transaction of its own. */
	@Nullable Object ownManager;

	private final ThreadScope scope;

	private final long taskDepth = taskDepth();

	/** Both are guarded by this object's monitor, so that no interrupt comes late. */
	private boolean working = true;

	private boolean interrupted;

	Scoped(ThreadScope scope, DefaultLease lease, @Nullable Object lockId) {
		this.scope = scope;
		this.lease = lease;
		this.lockId = lockId;
		scope.add(this);
		lease.workOn(this.thread);
		if (lease.plan.options().get(Option.ON_LOST) == OnLost.INTERRUPT && !lease.watch(this::interrupt)) {
			interrupt();
		}
	}

	public Lease lease() {
		return this.lease;
	}

	/**
	 * False in a task that the JDK runs while the owner waits for a future, whether in
	 * its own code or in any client's.
	 */
	boolean isOfThisTask() {
		return this.taskDepth == taskDepth();
	}

	private static long taskDepth() {
		return !(Thread.currentThread() instanceof ForkJoinWorkerThread) ? 0
				: StackWalker.getInstance()
					.walk((frames) -> frames
						.filter((frame) -> frame.getClassName().equals(ForkJoinPool.class.getName())
								&& frame.getMethodName().equals("helpAsyncBlocker"))
						.count());
	}

	/** False once the work has ended, even if a transaction still keeps the lease. */
	synchronized boolean isWorking() {
		return this.working;
	}

	private synchronized boolean wasInterrupted() {
		return this.interrupted;
	}

	private synchronized void interrupt() {
		if (this.working) {
			this.interrupted = true;
			this.thread.interrupt();
		}
	}

	private void endWork() {
		synchronized (this) {
			this.working = false;
		}
		if (this.lease.plan.options().get(Option.ON_LOST) == OnLost.INTERRUPT && !this.lease.isHeld()) {
			// An interrupt was meant for lost work, not for what a pooled thread does
			// next.
			if (wasInterrupted()) {
				Thread.interrupted();
			}
			if (this.scope.entries().stream().anyMatch((outer) -> outer.isWorking() && outer.wasInterrupted())) {
				this.thread.interrupt();
			}
		}
	}

	/** Ends the work, and releases now or when the running transaction completes. */
	@Override
	public void close() {
		if (this.lease.plan.options().get(Option.HOLD_UNTIL_COMMIT) && !this.lease.isClosed()
				&& this.scope.transactions().keep(this)) {
			endWork();
			this.lease.reportLoss();
		}
		else {
			release();
		}
	}

	void release() {
		detach();
		this.lease.close();
	}

	/** Takes the lease from the thread, and leaves it open. */
	void detach() {
		if (isWorking()) {
			endWork();
		}
		this.scope.remove(this);
		this.lease.workOn(null);
	}

}
