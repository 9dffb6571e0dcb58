package dev.distlock.internal.autoconfigure;

import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

import dev.distlock.internal.aop.StartupCheck;
import dev.distlock.internal.store.LockExecutor;
import dev.distlock.internal.store.Prefixes;
import dev.distlock.internal.store.redis.RedisLockExecutor;
import dev.distlock.internal.store.redis.RedisUrl;
import dev.distlock.internal.store.redis.transport.Limits;
import dev.distlock.internal.store.redlock.RedlockExecutor;

import org.springframework.beans.factory.ObjectProvider;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/**
 * Makes the store on one Redis, or Redlock. Only this part of the wiring needs Spring
 * Data Redis.
 */
record RedisStores(ObjectProvider<RedisConnectionFactory> dedicated, ObjectProvider<RedisConnectionFactory> general) {

	LockExecutor create(DistributedLockProperties properties, StartupCheck check) {
		Prefixes prefixes = properties.prefixes();
		RedisConnectionFactory factory = this.dedicated.getIfAvailable();
		List<String> nodes = properties.redlock().nodes();
		int acks = properties.replicas().count();
		// Redlock's servers stand in for one another, so their replicas do not count.
		Limits limits = new Limits(properties.commandTimeout(), nodes.isEmpty() ? acks : 0,
				properties.replicas().timeoutWithin(properties.commandTimeout()));
		if (nodes.isEmpty()) {
			return new RedisLockExecutor((factory != null) ? factory : this.general.getIfAvailable(() -> {
				throw new IllegalArgumentException("There is no RedisConnectionFactory for " + check.lockedMethodNames()
						+ ". Let Spring Boot configure one from spring.data.redis.*, or in a test add @AutoConfigureDistributedLock");
			}), prefixes, limits);
		}
		if (factory != null || acks > 0) {
			throw new IllegalArgumentException("distributed-lock.redlock.nodes cannot be combined with "
					+ ((factory != null) ? "a @LockRedis factory" : "distributed-lock.replicas.acks")
					+ ". Remove one of them");
		}
		return new RedlockExecutor(redlockNodes(nodes).stream()
			.<LockExecutor>map((node) -> RedisLockExecutor.on(node, prefixes, limits, this.general.getIfUnique()))
			.toList(), limits.commandTimeout());
	}

	/** Not checked during binding, whose failure report would show the passwords. */
	private static Collection<RedisUrl> redlockNodes(List<String> urls) {
		Map<String, RedisUrl> nodes = new LinkedHashMap<>();
		for (String url : urls) {
			try {
				RedisUrl node = RedisUrl.parse(url);
				if (nodes.putIfAbsent(node.address(), node) != null) {
					throw new IllegalArgumentException(
							node.address() + " is listed twice, and would vote twice. Remove one");
				}
			}
			catch (IllegalArgumentException ex) {
				throw new IllegalArgumentException(
						"distributed-lock.redlock.nodes[" + nodes.size() + "]: " + ex.getMessage(), ex);
			}
		}
		if (nodes.size() < 3) {
			throw new IllegalArgumentException(
					"distributed-lock.redlock.nodes needs at least three independent servers, but has " + nodes.size()
							+ ". For one server, use spring.data.redis instead");
		}
		return nodes.values();
	}

}
