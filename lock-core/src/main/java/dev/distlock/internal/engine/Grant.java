package dev.distlock.internal.engine;

import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

import dev.distlock.LockUnavailableException;
import dev.distlock.internal.engine.Ending.HandedOver;
import dev.distlock.internal.engine.Ending.Released;
import dev.distlock.internal.store.HoldId;
import dev.distlock.internal.store.StoreException;
import dev.distlock.internal.support.LogText;
import org.jspecify.annotations.Nullable;

/**
 * A key that the store has granted to this instance, from the win to the release. Several
 * callers can use one grant: readers at once, and others in turn.
 */
final class Grant {

	private static final System.Logger LOG = System.getLogger(Grant.class.getName());

	final HoldPolicy policy;

	final Validity validity;

	final Watchdog watchdog;

	/** Set from a resume until its caller has used the lease. */
	volatile @Nullable HoldId markerToRestore;

	private final EngineContext context;

	private final Owner owner;

	private final int hash;

	/** The grant's age, in nanoseconds, up to which others stay out. */
	private volatile long minimum;

	/** The store would keep the key for the whole minimum hold, even after a crash. */
	private volatile boolean minimumSecured;

	/** This object's monitor guards the fields from here on. */
	private final List<Caller> callers = new ArrayList<>(1);

	/** Some caller's work has completed, so the minimum hold applies. */
	private boolean minimumEarned;

	Grant(EngineContext context, Owner owner, SentId sent, HoldPolicy policy, long leaseStart) {
		this.context = context;
		this.owner = owner;
		this.policy = policy;
		this.hash = sent.key().hashCode() + Long.hashCode(leaseStart);
		this.minimum = policy.minHold().toNanos();
		this.validity = new Validity(context, sent.key(), policy, leaseStart, this::afterLoss);
		this.watchdog = new Watchdog(context, sent, policy, this.validity);
	}

	private void afterLoss() {
		this.watchdog.cancelAlarm();
		this.owner.ended(this);
	}

	SentId sentId() {
		return this.watchdog.sentId();
	}

	synchronized void admit(Caller caller) {
		caller.granted();
		this.callers.add(caller);
		this.validity.watch(caller);
	}

	synchronized List<Caller> callers() {
		return List.copyOf(this.callers);
	}

	/**
	 * The window for a local hand-off is short, so that other instances get their turn.
	 */
	boolean canBeHandedOff() {
		return this.policy.allowsHandOff() && this.validity.isValid()
				&& this.watchdog.age() < this.context.settings().localHandoff().toNanos();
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
		return !this.minimumSecured && !this.policy.minHold().isZero() && minimumLeft() > this.validity.timeLeft();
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
	void share(HoldId shared) {
		SentId exclusive = sentId();
		if (minimumLeft() <= 0 && this.validity.isValid() && this.watchdog.changeTo(shared)) {
			this.context.cleaner().abandonReplaced(exclusive);
			this.owner.noLongerExclusive(this);
		}
	}

	/**
	 * Ends one caller's use. The last caller hands the key off, or adds its release to
	 * the batch.
	 * @return the loss, if the key was lost while that caller had it; only a hand-over
	 * can fail
	 */
	CompletableFuture<@Nullable Loss> leave(Caller caller, Ending ending, Cleaner.Batch batch) {
		if (ending instanceof HandedOver handedOver && this.validity.loss() == null) {
			return handOver(caller, handedOver);
		}
		boolean completed = ending != Released.FAILED && ending != Released.UNUSED;
		if (completed && sentId().id().mode().isGroup() && callers().size() > 1 && this.validity.isValid()) {
			return leaveGroup(caller);
		}
		return leaveNow(caller, completed, batch);
	}

	/**
	 * Only a group's last reader sends a release, so the others must ask whether the key
	 * was held to the end. The reader stays in the group until the answer, or the last
	 * reader's release could overtake its question.
	 */
	private CompletableFuture<@Nullable Loss> leaveGroup(Caller reader) {
		return this.watchdog.confirm(Duration.ZERO)
			.handle((held, failure) -> failure == null)
			.thenCompose((answered) -> {
				Loss loss = this.validity.loss();
				Cleaner.Batch batch = this.context.cleaner().newBatch();
				CompletableFuture<@Nullable Loss> left = leaveNow(reader, true, batch);
				batch.send(false);
				// A store that is silent must not cost the reader a second time-out.
				return answered ? left : CompletableFuture.completedFuture(loss);
			});
	}

	private CompletableFuture<@Nullable Loss> leaveNow(Caller caller, boolean completed, Cleaner.Batch batch) {
		Loss loss = this.validity.loss();
		boolean last = remove(caller, completed);
		// If the grant lives on, a later loss is not this caller's.
		this.validity.unwatch(caller);
		// An unused key is not handed off. Each waiter might give it back in turn, one
		// inside the other, until the stack is full.
		if (!last || this.owner.vacated(this, completed && loss == null)) {
			return CompletableFuture.completedFuture(loss);
		}
		if (!this.validity.watch(caller)) {
			caller.lost();
		}
		stopRenewing();
		HoldId marker = this.markerToRestore;
		CompletableFuture<Boolean> release = (marker != null) ? this.context.swaps().restore(sentId(), marker)
				: batch.release(sentId(), timeToKeep(), minimumLeft());
		return (loss != null) ? CompletableFuture.completedFuture(loss) : release.handle(this::released);
	}

	/** Returns true if no caller is left. */
	private synchronized boolean remove(Caller caller, boolean completed) {
		this.callers.remove(caller);
		this.minimumEarned |= completed;
		return this.callers.isEmpty();
	}

	private synchronized long timeToKeep() {
		return this.minimumEarned ? minimumLeft() : 0;
	}

	private void stopRenewing() {
		this.validity.close();
		this.watchdog.cancelAlarm();
	}

	private @Nullable Loss released(Boolean held, @Nullable Throwable failure) {
		Loss loss = null;
		if (failure != null) {
			this.context.log()
				.warn("are being released in the background",
						() -> LOG.log(Level.WARNING,
								"Lock " + LogText.of(sentId().key()) + " is being released in the background. "
										+ StoreException.from(failure).getMessage()));
		}
		// After the deadline, the key may just have expired with the work long done.
		else if (!held && this.validity.timeLeft() > 0) {
			loss = this.validity.deniedAtRelease();
		}
		this.owner.ended(this);
		return loss;
	}

	private CompletableFuture<@Nullable Loss> handOver(Caller caller, HandedOver ending) {
		stopRenewing();
		remove(caller, true);
		long lasting = Math.max(ending.time().toNanos(), minimumLeft());
		return this.context.swaps()
			.replace(sentId(), ending.marker(), Duration.ofNanos(lasting))
			.<@Nullable Loss>handle((held, thrown) -> {
				if (thrown == null) {
					this.context.cleaner().abandonReplaced(sentId());
					return held ? null : this.validity.deniedAtRelease();
				}
				// The caller gets no text to resume with, so neither id may stay.
				StoreException failure = StoreException.from(thrown);
				Cleaner.Batch batch = this.context.cleaner().newBatch();
				batch.release(sentId(), minimumLeft(), 0);
				if (failure.mayHaveRun()) {
					batch.release(sentId().replacedBy(ending.marker()).unanswered(), minimumLeft(), lasting);
				}
				batch.send(false);
				throw unavailable("could not be handed over, and is being released", failure);
			})
			.whenComplete((loss, failure) -> this.owner.ended(this));
	}

	LockUnavailableException unavailable(String problem, Throwable failure) {
		String key = sentId().key();
		return new LockUnavailableException(
				"Lock " + LogText.of(key) + " " + problem + ". " + StoreException.from(failure).getMessage(),
				List.of(key), failure);
	}

	/** Not the identity hash, so that a schedule of events can be replayed exactly. */
	@Override
	public int hashCode() {
		return this.hash;
	}

	/** The part of the key's coordinator that made the grant. */
	interface Owner {

		/**
		 * The last caller has left.
		 * @return true if the next waiter has the grant now, or false if it must be
		 * released
		 */
		boolean vacated(Grant grant, boolean mayHandOff);

		void noLongerExclusive(Grant grant);

		/** The grant is lost, or its release has ended. It may be told twice. */
		void ended(Grant grant);

	}

}
