package dev.distlock.internal.store.redis.transport;

import java.time.Duration;

/**
 * What every command must keep to.
 *
 * @param acks how many replicas must confirm a write before it counts
 */
public record Limits(Duration commandTimeout, int acks, Duration ackTimeout) {

	/** Brief, since it is sent before anybody knows whether it is needed. */
	Command.Wait earlyWait() {
		return new Command.Wait(this.acks, this.ackTimeout.dividedBy(10));
	}

	/** For a reply that is known to need the replicas, and has waited that long. */
	Command.Wait waitAfter(Duration spent) {
		return new Command.Wait(this.acks, this.ackTimeout.minus(spent));
	}

}
