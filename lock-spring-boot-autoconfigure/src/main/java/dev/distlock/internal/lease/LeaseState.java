package dev.distlock.internal.lease;

/**
 * Who still needs a lease: its user, and the transactions that keep it. It decides when
 * the lease is released. Thread-safe.
 */
final class LeaseState {

	/** Written under this object's monitor, which also guards the next field. */
	private volatile Stage stage = Stage.OPEN;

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

	/** Returns false if it is too late. */
	synchronized boolean addKeeper() {
		this.keepers++;
		return !isReleased();
	}

	synchronized void removeKeeper() {
		this.keepers--;
	}

	synchronized void endWork() {
		if (isInUse()) {
			this.stage = Stage.WORK_ENDED;
		}
	}

	/** Returns false if it was closed already. */
	synchronized boolean close() {
		if (isClosed()) {
			return false;
		}
		this.stage = Stage.CLOSED;
		return true;
	}

	/** Returns true once, to the caller that must release it, when nobody needs it. */
	synchronized boolean release(boolean evenIfKept) {
		if (isReleased() || isInUse() || (this.keepers > 0 && !evenIfKept)) {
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
