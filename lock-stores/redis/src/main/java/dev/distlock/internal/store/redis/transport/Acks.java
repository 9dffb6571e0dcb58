package dev.distlock.internal.store.redis.transport;

import org.jspecify.annotations.Nullable;

/**
 * What a write to one master must wait for, at one moment.
 *
 * @param required how many replicas must confirm it
 * @param missing whether some of them are known to be away, so that a WAIT would hold up
 * its connection for nothing
 * @param warning what an operator should know: why they are missing, or why a failover is
 * less safe than usual
 */
record Acks(int required, boolean missing, @Nullable String warning) {

	static final Acks NONE = exactly(0);

	static Acks exactly(int required) {
		return new Acks(required, false, null);
	}

	static Acks impossible(String reason) {
		return new Acks(0, false, "No lock waits for replicas, so a failover can lose one: " + reason);
	}

}
