package dev.distlock.internal.store.redis.transport;

import java.util.concurrent.CompletableFuture;

import org.jspecify.annotations.Nullable;

/** Says how many replicas must confirm a write to one server. */
interface Replicas {

	Replicas NONE = () -> Acks.NONE;

	/** Returns null until they have been counted. */
	@Nullable Acks acks();

	/** Completes once they have been counted, or fails as a command that did not run. */
	default CompletableFuture<?> count() {
		return CompletableFuture.completedFuture(true);
	}

}
