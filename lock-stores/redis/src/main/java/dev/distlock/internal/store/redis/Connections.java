package dev.distlock.internal.store.redis;

import java.util.List;

import dev.distlock.internal.store.redis.transport.Command;
import dev.distlock.internal.store.redis.transport.Driver;
import dev.distlock.internal.store.redis.transport.FactoryDriver;
import dev.distlock.internal.store.redis.transport.Limits;
import dev.distlock.internal.store.redis.transport.Transport;
import dev.distlock.internal.store.redis.transport.jedis.JedisDrivers;
import dev.distlock.internal.store.redis.transport.lettuce.LettuceDrivers;
import org.jspecify.annotations.Nullable;

import org.springframework.context.Lifecycle;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.util.ClassUtils;

/**
 * Picks the driver for a connection factory. It connects at the first use, disconnects at
 * a stop, and connects again at a later use. It loads no class of a client that is
 * absent.
 */
final class Connections {

	private static final boolean LETTUCE = ClassUtils.isPresent("io.lettuce.core.RedisClient",
			Connections.class.getClassLoader());

	private static final boolean JEDIS = ClassUtils.isPresent("redis.clients.jedis.Jedis",
			Connections.class.getClassLoader());

	private final RedisConnectionFactory factory;

	/** The factory's lifecycle, if it is ours and not the application's. */
	private final @Nullable Lifecycle owned;

	private final Limits limits;

	private final KeyLayout layout;

	/** Written under this object's monitor, which also guards the flags. */
	private volatile Transport transport;

	private volatile boolean stopped;

	private boolean closed;

	private volatile Runnable moved = () -> {
	};

	Connections(RedisConnectionFactory factory, boolean owned, Limits limits, KeyLayout layout) {
		this.factory = factory;
		this.owned = owned ? (Lifecycle) factory : null;
		this.limits = limits;
		this.layout = layout;
		checkAcks();
		this.transport = newTransport();
	}

	/** Returns a new factory for the server, with the client and TLS trust of another. */
	static RedisConnectionFactory factoryFor(RedisUrl node, Limits limits, @Nullable RedisConnectionFactory like) {
		boolean jedis = !LETTUCE || (JEDIS && like != null && JedisDrivers.supports(like));
		return jedis ? JedisDrivers.factoryFor(node.server(), node.tls(), limits.commandTimeout(), like)
				: LettuceDrivers.factoryFor(node.server(), node.tls(), like);
	}

	/**
	 * Returns the transport as it is. After a stop its commands fail, so that background
	 * clean-up opens no connection.
	 */
	Transport current() {
		return this.transport;
	}

	/** Returns the transport, and replaces a stopped one unless this object is closed. */
	Transport inUse() {
		if (this.stopped) {
			synchronized (this) {
				if (this.stopped && !this.closed) {
					this.transport = newTransport();
					this.stopped = false;
				}
			}
		}
		return this.transport;
	}

	/** The listener is told when Sentinel names another master. */
	Transport start(Runnable listener) {
		checkAcks();
		this.moved = listener;
		return inUse();
	}

	void stop() {
		Transport last;
		synchronized (this) {
			last = this.transport;
			this.stopped = true;
		}
		last.close();
		if (this.owned != null) {
			this.owned.stop();
		}
	}

	void close() {
		synchronized (this) {
			this.closed = true;
		}
		stop();
	}

	private Transport newTransport() {
		return new Transport(this::driver, this.limits,
				new Command.Eval(Script.REPLICAS.lua(), List.of(this.layout.probe("")), List.of(), false));
	}

	private Driver driver() {
		if (this.owned != null) {
			this.owned.start();
		}
		checkAcks();
		if (LETTUCE && LettuceDrivers.supports(this.factory)) {
			return LettuceDrivers.open(this.factory, this.limits.commandTimeout(), this::masterMoved);
		}
		if (JEDIS && JedisDrivers.isBehind(this.factory)) {
			return JedisDrivers.open(this.factory, this.limits.commandTimeout(), this::masterMoved);
		}
		return new FactoryDriver(this.factory);
	}

	private void masterMoved() {
		this.transport.masterMoved();
		this.moved.run();
	}

	/**
	 * Runs more than once, since a factory shows what it connects to only once it has
	 * started.
	 */
	private void checkAcks() {
		if (this.limits.acks() > 0 && !(LETTUCE && LettuceDrivers.supports(this.factory))
				&& !(JEDIS && JedisDrivers.supports(this.factory))) {
			throw new IllegalArgumentException("distributed-lock.replicas.acks needs a Lettuce or Jedis factory for a "
					+ "standalone, Sentinel or Cluster Redis, since WAIT must follow the write on one connection. "
					+ "Mark such a factory with @LockRedis, or remove the setting");
		}
	}

}
