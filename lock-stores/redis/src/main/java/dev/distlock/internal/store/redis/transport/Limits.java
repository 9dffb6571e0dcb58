package dev.distlock.internal.store.redis.transport;

import java.time.Duration;

/**
 * What every command must keep to.
 *
 * @param acks how many replicas must confirm a write before it counts, or {@link #AUTO}
 */
public record Limits(Duration commandTimeout, int acks, Duration ackTimeout) {

	/** As many replicas as each master is known to have. */
	public static final int AUTO = -1;

	/**
	 * Returns the WAIT that goes with a write. It is brief, since it may not be needed.
	 */
	Command.Wait earlyWait(int replicas) {
		return new Command.Wait(replicas, this.ackTimeout.dividedBy(10));
	}

	/** Returns the WAIT that follows a granting reply, for the rest of the time. */
	Command.Wait waitAfter(int replicas, Duration spent) {
		return new Command.Wait(replicas, this.ackTimeout.minus(spent));
	}

}
