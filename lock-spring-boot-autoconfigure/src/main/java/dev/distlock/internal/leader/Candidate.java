package dev.distlock.internal.leader;

import java.lang.System.Logger.Level;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

import dev.distlock.LeaderElection;
import dev.distlock.internal.lease.Acquirer;
import dev.distlock.internal.lease.Acquisition;
import dev.distlock.internal.lease.DefaultLease;
import dev.distlock.internal.lease.HeldLocks;
import dev.distlock.internal.options.LockPlan;
import dev.distlock.internal.support.LogText;
import dev.distlock.internal.support.TimeLimits;
import dev.distlock.internal.support.Waits;
import org.jspecify.annotations.Nullable;

/** Stands for one name: a thread that waits for the lock, leads, and waits again. */
final class Candidate implements LeaderElection.Candidacy {

	private static final System.Logger LOG = System.getLogger(Candidate.class.getName());

	/**
	 * The pause before standing again. It lets other instances go first on a store with
	 * no queue, and slows the loop during an outage.
	 */
	private static final long PAUSE = TimeUnit.MILLISECONDS.toNanos(500);

	private final Acquirer acquirer;

	private final LockPlan plan;

	private final LeaderElection.Listener listener;

	private final Consumer<Candidate> onClose;

	private volatile @Nullable Leadership term;

	// This object's monitor guards the fields from here on.

	/** Completing this ends what the thread is doing: a wait and its term, or a pause. */
	private CompletableFuture<Boolean> step = new CompletableFuture<>();

	private boolean standing;

	private boolean closed;

	private CompletableFuture<Boolean> threadEnded = CompletableFuture.completedFuture(true);

	private @Nullable Thread thread;

	Candidate(Acquirer acquirer, LockPlan plan, LeaderElection.Listener listener, Consumer<Candidate> onClose) {
		this.acquirer = acquirer;
		this.plan = plan;
		this.listener = listener;
		this.onClose = onClose;
	}

	synchronized void start(ThreadFactory threads) {
		this.standing = !this.closed;
		if (this.standing && this.thread == null) {
			this.threadEnded = new CompletableFuture<>();
			this.thread = threads.newThread(this::run);
			this.thread.start();
		}
	}

	/** Returns a future that completes when nothing is held any more. */
	CompletableFuture<?> stop() {
		CompletableFuture<Boolean> current;
		CompletableFuture<Boolean> ended;
		synchronized (this) {
			this.standing = false;
			current = this.step;
			ended = this.threadEnded;
		}
		current.complete(true);
		return ended;
	}

	synchronized @Nullable Thread thread() {
		return this.thread;
	}

	@Override
	public void close() {
		synchronized (this) {
			this.closed = true;
		}
		CompletableFuture<?> ended = stop();
		ended.thenRun(() -> this.onClose.accept(this));
		// A listener must not wait here: it would wait for its own thread, or for another
		// listener that is waiting for it.
		if (!Thread.currentThread().getName().startsWith("distlock-leader")) {
			Waits.join(TimeLimits.completeAfter(this.plan.options().policy().lease().toNanos(),
					ended.thenApply((done) -> true)));
		}
	}

	@Override
	public Optional<LeaderElection.Term> term() {
		return Optional.<LeaderElection.Term>ofNullable(this.term).filter(LeaderElection.Term::isActive);
	}

	private void run() {
		boolean failing = false;
		for (CompletableFuture<Boolean> over = nextStep(); over != null; over = nextStep()) {
			try {
				Acquisition acquisition = this.acquirer.start(this.plan, HeldLocks.NONE);
				over.thenRun(() -> acquisition.cancel(false));
				lead(new Leadership(this.acquirer.awaitUninterruptibly(acquisition), over));
				failing = false;
			}
			catch (RuntimeException ex) {
				boolean firstFailure = !failing && !over.isDone();
				LOG.log(firstFailure ? Level.WARNING : Level.DEBUG,
						() -> "Standing for leader again. " + ex.getMessage());
				failing = true;
			}
			CompletableFuture<Boolean> pause = nextStep();
			if (pause == null) {
				return;
			}
			Waits.join(TimeLimits.completeAfter(PAUSE, pause));
		}
	}

	/** Returns null if the thread must end. */
	private @Nullable CompletableFuture<Boolean> nextStep() {
		CompletableFuture<Boolean> ended;
		synchronized (this) {
			if (this.standing) {
				this.step = new CompletableFuture<>();
				return this.step;
			}
			this.thread = null;
			ended = this.threadEnded;
		}
		ended.complete(true);
		return null;
	}

	private void lead(Leadership won) {
		try (DefaultLease lease = won.lease()) {
			lease.workOn(Thread.currentThread());
			if (lease.watch(won::stepDown) && won.isActive()) {
				this.term = won;
				if (!tell(() -> this.listener.elected(won))) {
					won.stepDown();
				}
				Waits.join(won.over());
				tell(this.listener::deposed);
			}
		}
	}

	private boolean tell(Runnable call) {
		try {
			call.run();
			return true;
		}
		catch (Throwable ex) {
			LOG.log(Level.WARNING, "A listener for the leadership of " + LogText.of(this.plan.keys()) + " failed", ex);
			return false;
		}
	}

	private record Leadership(DefaultLease lease, CompletableFuture<Boolean> over) implements LeaderElection.Term {

		@Override
		public boolean isActive() {
			return !this.over.isDone() && this.lease.isHeld();
		}

		@Override
		public long fencingToken() {
			return this.lease.fencingToken();
		}

		@Override
		public void stepDown() {
			this.over.complete(true);
		}

	}

}
