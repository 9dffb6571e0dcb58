package dev.distlock.internal.lease;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ForkJoinWorkerThread;

import org.jspecify.annotations.Nullable;

/** Says that a lease belongs to the thread that created this, which can re-enter it. */
public final class ThreadBinding {

	final Thread thread = Thread.currentThread();

	/** Which {@code Lock} may unlock it, if one took it. */
	final @Nullable Object lockId;

	private final DefaultLease lease;

	private final long taskDepth = taskDepth();

	/** Both are guarded by this object's monitor, so that no interrupt comes late. */
	private boolean working = true;

	private boolean interrupted;

	/** Only the thread itself changes this. */
	private boolean kept;

	/** Its work can go on elsewhere, and so outside the thread's transaction. */
	boolean async;

	ThreadBinding(DefaultLease lease, @Nullable Object lockId) {
		this.lease = lease;
		this.lockId = lockId;
	}

	public DefaultLease lease() {
		return this.lease;
	}

	/** Whether a transaction of the thread keeps the lease, and with it this binding. */
	public boolean isKept() {
		return this.kept;
	}

	/** Returns false if the lease has been released. */
	public boolean keep() {
		this.kept = this.lease.state().addKeeper();
		return this.kept;
	}

	CompletableFuture<?> letGo(boolean willWait) {
		this.kept = false;
		return this.lease.letGo(willWait);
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

	/** False once the work has ended, even if a hook still keeps the lease. */
	synchronized boolean isWorking() {
		return this.working;
	}

	synchronized void endWork() {
		this.working = false;
	}

	synchronized boolean wasInterrupted() {
		return this.interrupted;
	}

	synchronized void interrupt() {
		if (this.working) {
			this.interrupted = true;
			this.thread.interrupt();
		}
	}

}
