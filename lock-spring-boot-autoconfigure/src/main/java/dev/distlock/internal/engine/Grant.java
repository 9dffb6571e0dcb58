package dev.distlock.internal.engine;

import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

import dev.distlock.internal.store.HoldId;
import dev.distlock.internal.store.StoreException;
import dev.distlock.internal.support.LogText;
import org.jspecify.annotations.Nullable;

/**
 * A key that the store has granted to this JVM, from the win to the release. Several
 * callers can use one grant: readers at once, and others in turn.
 */
final class Grant {

	private static final System.Logger LOG = System.getLogger(Grant.class.getName());

	final HoldPolicy terms;

	final Watchdog watchdog;

	/** What takes a resumed grant's place again if its caller never gets the lease. */
	volatile @Nullable HoldId marker;

	private final EngineContext services;

	private final Winner winner;

	private volatile boolean minimumSecured;

	/** The age, in nanoseconds, up to which others stay out. */
	private volatile long minimum;

	/** This object's monitor guards the fields from here on. */
	private final List<Caller> callers = new ArrayList<>(1);

	/** Work has run under it, so its minimum hold applies. */
	private boolean used;

	Grant(EngineContext services, Winner winner, SentToken sent, HoldPolicy terms, long sentAt) {
		this.services = services;
		this.winner = winner;
		this.terms = terms;
		this.minimum = terms.minHold().toNanos();
		this.watchdog = new Watchdog(services, sent, terms, sentAt, () -> winner.ended(this));
	}

	SentToken sent() {
		return this.watchdog.sent();
	}

	synchronized void admit(Caller caller) {
		caller.granted();
		this.callers.add(caller);
		this.watchdog.watch(caller);
	}

	synchronized List<Caller> callers() {
		return List.copyOf(this.callers);
	}

	boolean canPassTo(HoldPolicy next) {
		return this.terms.equals(next) && !this.terms.timed() && this.watchdog.isValid()
				&& this.watchdog.age() < this.services.settings().localHandoff().toNanos();
	}

	/** Yields 0, and declares the loss, if the store denies the key. */
	CompletableFuture<Long> fence() {
		return this.services.store().fence(sent().key(), sent().token(), 1).thenApply((number) -> {
			if (number == 0) {
				this.watchdog.denied();
			}
			return number;
		});
	}

	/**
	 * Makes the key last to its minimum hold, which a crash would otherwise cut down to
	 * one lease. The local deadline stays, so renewals and the loss come as they would
	 * have.
	 */
	CompletableFuture<?> secureMinimum() {
		return this.watchdog.confirm(Duration.ofNanos(Math.max(0, minimumLeft())).plusMillis(1))
			.thenAccept((held) -> this.minimumSecured = held);
	}

	boolean expiresBeforeMinimum() {
		return !this.minimumSecured && !this.terms.minHold().isZero() && minimumLeft() > this.watchdog.timeLeft();
	}

	private long minimumLeft() {
		return this.minimum - this.watchdog.age();
	}

	/** Replaces the minimum hold, for a lease that outlasts the new one. */
	void keepFor(Duration time) {
		this.minimum = this.watchdog.age() + time.toNanos();
	}

	/**
	 * Lets other shared holders in, unless a minimum hold must keep them out. It blocks.
	 */
	void share(SentToken shared) {
		SentToken old = sent();
		if (minimumLeft() <= 0 && this.watchdog.isValid() && this.watchdog.changeTo(shared)) {
			this.services.cleaner().abandonIfDoubtful(old);
			this.winner.opened(this);
		}
	}

	/**
	 * Ends the grant, and leaves the marker in its place. It blocks.
	 * @return the loss, if it was not held to the end
	 * @throws StoreException after which the key is released
	 */
	@Nullable Loss handOver(Caller caller, HoldId marker, Duration time) {
		Loss loss = this.watchdog.loss();
		if (loss != null) {
			leaveNow(caller, true);
			return loss;
		}
		this.watchdog.stop();
		synchronized (this) {
			this.callers.remove(caller);
		}
		Duration lasting = Duration.ofNanos(Math.max(time.toNanos(), minimumLeft()));
		SentToken next = new SentToken(sent().key(), marker, sent().lease(), true);
		try {
			boolean held = Swap.ofHolder(this.services, sent().token(), next, lasting);
			this.services.cleaner().abandonIfDoubtful(sent());
			return held ? null : this.watchdog.deniedAtRelease();
		}
		catch (StoreException ex) {
			this.services.cleaner().release(sent(), minimumLeft(), 0);
			if (ex.mayHaveRun()) {
				this.services.cleaner().release(next, minimumLeft(), lasting.toNanos());
			}
			throw ex;
		}
		finally {
			this.winner.ended(this);
		}
	}

	/**
	 * Ends one caller's use, and after the last one passes the key on or releases it.
	 * @param used whether any work has run
	 * @return the loss, if the key was lost while that caller had it
	 */
	CompletableFuture<@Nullable Loss> leave(Caller caller, boolean used) {
		if (!used || !sent().token().mode().isGroup() || callers().size() == 1 || !this.watchdog.isValid()) {
			return leaveNow(caller, used);
		}
		// Only a group's last reader sends a release, so the others ask. The reader stays
		// until the answer, or that release could overtake the question.
		return this.watchdog.confirm(Duration.ZERO)
			.handle((held, failure) -> failure == null)
			.thenCompose((answered) -> {
				Loss loss = this.watchdog.loss();
				CompletableFuture<@Nullable Loss> left = leaveNow(caller, true);
				// A store that is silent must not cost the reader a second time-out.
				return answered ? left : CompletableFuture.completedFuture(loss);
			});
	}

	private CompletableFuture<@Nullable Loss> leaveNow(Caller caller, boolean used) {
		Loss loss = this.watchdog.loss();
		boolean last;
		synchronized (this) {
			this.callers.remove(caller);
			last = this.callers.isEmpty();
			this.used |= used;
		}
		// If the grant lives on, a later loss is not this caller's.
		this.watchdog.unwatch(caller);
		// A key that is given back goes through the store. Passed on, it could be given
		// back by each caller in the line, one inside the other, until the stack is full.
		if (!last || (used && loss == null && this.winner.pass(this))) {
			return CompletableFuture.completedFuture(loss);
		}
		if (!this.watchdog.watch(caller)) {
			caller.lost();
		}
		this.watchdog.stop();
		HoldId handedOver = this.marker;
		CompletableFuture<Boolean> release = (handedOver != null) ? this.services.cleaner().restore(sent(), handedOver)
				: this.services.cleaner().release(sent(), timeToKeep(), minimumLeft());
		return (loss != null) ? CompletableFuture.completedFuture(loss) : release.handle(this::released);
	}

	private synchronized long timeToKeep() {
		return this.used ? minimumLeft() : 0;
	}

	private @Nullable Loss released(Boolean held, @Nullable Throwable failure) {
		Loss loss = null;
		if (failure != null) {
			this.services.log()
				.warn("are being released in the background",
						() -> LOG.log(Level.WARNING,
								"Lock " + LogText.of(sent().key()) + " is being released in the background. "
										+ StoreException.from(failure).getMessage()));
		}
		// After the deadline, the key may just have expired with the work long done.
		else if (!held && this.watchdog.timeLeft() > 0) {
			loss = this.watchdog.deniedAtRelease();
		}
		this.winner.ended(this);
		return loss;
	}

	/** The line that won the grant. */
	interface Winner {

		/**
		 * Gives the grant to its next caller, or returns false and expects the release.
		 */
		boolean pass(Grant grant);

		/** The grant no longer keeps out every other caller. */
		void opened(Grant grant);

		/** The grant is lost, or its release has ended. It may be told twice. */
		void ended(Grant grant);

	}

}
