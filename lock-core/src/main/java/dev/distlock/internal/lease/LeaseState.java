package dev.distlock.internal.lease;

import dev.distlock.internal.engine.Ending;
import dev.distlock.internal.engine.Ending.Released;

/**
 * Who still needs a lease: its user, and the transactions that keep it. It decides when
 * the keys are released, and how. Thread-safe.
 */
public final class LeaseState {

	/** This object's monitor guards all writes. */
	private volatile Stage stage = Stage.OPEN;

	private volatile Ending ending = Released.COMPLETED;

	private int keepers;

	/** False once only transactions keep it. */
	boolean isInUse() {
		return this.stage == Stage.OPEN;
	}

	boolean isClosed() {
		return this.stage == Stage.CLOSED || isReleased();
	}

	boolean isReleased() {
		return this.stage == Stage.RELEASED;
	}

	/** Returns how the lease would end if it were released now. */
	Ending ending() {
		return this.ending;
	}

	/** Puts the release off until {@code DefaultLease.letGo}. False if it is too late. */
	public synchronized boolean addKeeper() {
		this.keepers++;
		return !isReleased();
	}

	synchronized void removeKeeper() {
		this.keepers--;
	}

	public boolean hasFailed() {
		return this.ending == Released.FAILED;
	}

	/**
	 * Notes that the work has failed or was rolled back, which can cancel a minimum hold.
	 */
	public synchronized void markFailed() {
		if (this.ending == Released.COMPLETED) {
			this.ending = Released.FAILED;
		}
	}

	synchronized void endWork() {
		if (isInUse()) {
			this.stage = Stage.WORK_ENDED;
		}
	}

	/** Returns false if it was closed already. A failure that was noted before stands. */
	synchronized boolean close(Ending how) {
		if (isClosed()) {
			return false;
		}
		this.stage = Stage.CLOSED;
		this.ending = (how != Released.COMPLETED) ? how : this.ending;
		return true;
	}

	/**
	 * Returns true once, to the caller that must release the keys. No transaction keeps a
	 * lease that was never used, or that was handed over.
	 */
	synchronized boolean beginRelease() {
		boolean kept = this.keepers > 0 && (this.ending == Released.COMPLETED || this.ending == Released.FAILED);
		if (isReleased() || isInUse() || kept) {
			return false;
		}
		this.stage = Stage.RELEASED;
		return true;
	}

	private enum Stage {

		/** Its user has it. */
		OPEN,

		/** Its work has ended, and a transaction keeps it. It still counts as held. */
		WORK_ENDED,

		/** Its user has closed it, and a transaction may keep it. */
		CLOSED,

		/** Its entries have been given up. */
		RELEASED

	}

}
