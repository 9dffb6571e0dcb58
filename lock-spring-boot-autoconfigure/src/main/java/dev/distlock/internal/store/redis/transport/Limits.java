package dev.distlock.internal.store.redis.transport;

import java.time.Duration;

/**
 * What every command must keep to.
 *
 * @param acks how many replicas must confirm a write before it counts
 */
public record Limits(Duration commandTimeout, int acks, Duration ackTimeout) {
}
