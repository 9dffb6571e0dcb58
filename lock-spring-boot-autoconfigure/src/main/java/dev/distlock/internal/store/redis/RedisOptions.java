package dev.distlock.internal.store.redis;

import java.time.Duration;

import dev.distlock.internal.store.StoreException;

/**
 * How to use one Redis.
 *
 * @param acks how many replicas must confirm a write before it counts
 */
public record RedisOptions(String keyPrefix, Duration commandTimeout, int acks, Duration ackTimeout) {

	/** Whether this reply counts only once the replicas have confirmed it. */
	boolean mustConfirm(Script script, String reply) {
		return this.acks > 0 && script.grants(reply);
	}

	void checkConfirmed(long replicas) {
		if (replicas < this.acks) {
			throw new StoreException(StoreException.Kind.UNCONFIRMED,
					"Only " + replicas + " of the " + this.acks
							+ " replicas that distributed-lock.replicas.acks asks for confirmed it within "
							+ this.ackTimeout.toMillis() + " ms",
					null);
		}
	}

}
