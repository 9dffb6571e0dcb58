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

	/** Brief, since it is sent before anybody knows whether it is needed. */
	Command.Wait earlyWait(int replicas) {
		return new Command.Wait(replicas, this.ackTimeout.dividedBy(10));
	}

	/** For a reply that is known to need the replicas, and has waited that long. */
	Command.Wait waitAfter(int replicas, Duration spent) {
		return new Command.Wait(replicas, this.ackTimeout.minus(spent));
	}

}
