package dev.distlock.internal.store.redis.transport;

/** A server as a Cluster or a Sentinel announces it, before any mapping by the client. */
public record Address(String host, int port) {
}
