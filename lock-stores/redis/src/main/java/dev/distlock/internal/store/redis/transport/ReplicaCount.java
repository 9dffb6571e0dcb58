package dev.distlock.internal.store.redis.transport;

import java.time.Duration;

/**
 * The rule for {@code replicas.acks: auto} at one address. A rise in the number of
 * replicas counts at once. But a master cannot tell a dead replica from one that has been
 * promoted behind its back, so a fall counts only once its {@link Standing} has been
 * confirmed after the fall.
 *
 * @param master the run id of the server that was counted, or empty before the first
 * @param required how many replicas must confirm a write
 * @param working how many replicas the master last reported
 * @param most the most replicas that the master has reported
 * @param fellAt the {@code System.nanoTime()} at which it last reported fewer than before
 */
record ReplicaCount(String master, int required, int working, int most, long fellAt) {

	static final ReplicaCount UNKNOWN = new ReplicaCount("", 0, 0, 0, 0);

	/**
	 * A confirmation must be this much later than the fall, since a network does not
	 * split everywhere at one instant.
	 */
	private static final Duration MARGIN = Duration.ofSeconds(1);

	/**
	 * A master that is seen for the first time needs only a recent confirmation, or a
	 * replica that died long ago would hold up every start and every failover.
	 */
	private static final Duration HEAD_START = Duration.ofSeconds(3);

	/** Returns the count that follows from a new report. */
	ReplicaCount after(Report report, Standing standing, long now) {
		if (!report.master().equals(this.master)) {
			// A master that is new to us may be cut off already, so it starts from the
			// replicas that others know it to have.
			int known = Math.max(report.known(), standing.replicas());
			return new ReplicaCount(report.master(), known, report.working(), 0, now - HEAD_START.toNanos())
				.after(report, standing, now);
		}
		int working = report.working();
		long fellAt = (working < this.working) ? now : this.fellAt;
		boolean confirmed = standing.confirmedAgo().plus(MARGIN).toNanos() < now - fellAt;
		int required = confirmed ? working : Math.max(working, this.required);
		return new ReplicaCount(this.master, required, working, Math.max(working, this.most), fellAt);
	}

	/** The server is a replica now. If it is promoted, it is counted anew. */
	ReplicaCount demoted() {
		return new ReplicaCount("", this.required, this.required, this.required, 0);
	}

	boolean isShort() {
		return this.working < this.required;
	}

	Acks acks(long now) {
		if (isShort() && now - this.fellAt > MARGIN.toNanos()) {
			return new Acks(this.required, true, "A master has only " + this.working + " of its " + this.required
					+ " replicas, and grants no lock until a majority of its Sentinels or its Cluster, if any, has heard from it. "
					+ "If all Sentinels reach each other, but list servers that are gone for good, run SENTINEL RESET");
		}
		String warning = (this.required < this.most) ? "Locks wait for only " + this.required + " of a master's "
				+ this.most + " replicas. A failover to one of the others can lose a lock" : null;
		return new Acks(this.required, false, warning);
	}

	/**
	 * What a master says of itself.
	 *
	 * @param working its replicas that are connected, have their copy, and answer
	 * @param known those, and any others that it expects to
	 */
	record Report(String master, int working, int known) {

	}

}
