package dev.distlock.benchmarks;

import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.Lock;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.UnaryOperator;

import com.baomidou.lock.LockInfo;
import com.baomidou.lock.executor.RedisTemplateLockExecutor;
import com.baomidou.lock.spring.boot.autoconfigure.Lock4jProperties;
import dev.distlock.DistributedLock;
import dev.distlock.LockRequest;
import dev.distlock.LockTemplate;
import dev.distlock.support.Rig;
import dev.distlock.support.Topology;
import org.redisson.Redisson;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;

import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.data.redis.core.script.RedisScript;
import org.springframework.integration.redis.util.RedisLockRegistry;
import org.springframework.util.Assert;

/**
 * A lock library, on its defaults and with a 30 s lease.
 *
 * @param connector starts one instance, with a client and connections of its own
 */
record Contender(String name, Role role, Connector connector) {

	static final Duration LEASE = Duration.ofSeconds(30);

	static final Duration WAIT = Duration.ofMinutes(2);

	static final Contender DISTLOCK = onRedis("distlock", Role.DEFAULT, Version.CURRENT);

	static final Contender NO_HANDOFF = onRedis("distlock, `local-handoff: 0`", Role.VARIANT, Version.CURRENT,
			"distributed-lock.local-handoff=0");

	static final String BASELINE = "the baseline";

	static final Contender ANNOTATION = new Contender("distlock, annotation", Role.VARIANT,
			(rig, port) -> rig.start(Topology.standalone(port), Annotated.class).bean(Annotated.class)::run);

	static final Contender FLOOR = new Contender("the floor", Role.FLOOR, Contender::floor);

	static final List<Contender> PEERS = List.of(redisson("Redisson", RedissonClient::getLock),
			redisson("Redisson, fair", RedissonClient::getFairLock),
			integration("Spring Integration, spin", RedisLockRegistry.RedisLockType.SPIN_LOCK),
			integration("Spring Integration, pub/sub", RedisLockRegistry.RedisLockType.PUB_SUB_LOCK),
			new Contender("lock4j", Role.PEER, Contender::lock4j));

	static Contender onRedis(String name, Role role, Version version, String... settings) {
		return new Contender(name, role,
				(rig, port) -> connect(rig, version, Rig.with(Topology.standalone(port), settings), List.of()));
	}

	static Locker connect(Rig rig, Version version, List<String> settings, List<Class<?>> beans) throws Exception {
		return rig.own(version.start(Rig.with(settings, "distributed-lock.wait-time=" + WAIT), beans))::run;
	}

	static Contender distlock(String name, UnaryOperator<LockRequest> options, String... settings) {
		return new Contender(name, Role.VARIANT, (rig, port) -> {
			LockTemplate locks = rig
				.start(Rig.with(Rig.with(Topology.standalone(port), "distributed-lock.wait-time=" + WAIT), settings))
				.locks();
			return (key, work) -> locks.executeWithoutResult(options.apply(LockRequest.of(key)), (lease) -> work.run());
		});
	}

	private static Contender redisson(String name, BiFunction<RedissonClient, String, Lock> kind) {
		return new Contender(name, Role.PEER, (rig, port) -> {
			Config config = new Config();
			config.useSingleServer().setAddress("redis://127.0.0.1:" + port);
			RedissonClient client = Redisson.create(config);
			rig.<AutoCloseable>own(client::shutdown);
			return locking((key) -> kind.apply(client, key));
		});
	}

	private static Contender integration(String name, RedisLockRegistry.RedisLockType type) {
		return new Contender(name, Role.PEER, (rig, port) -> {
			RedisLockRegistry registry = new RedisLockRegistry(factory(rig, port), "registry", LEASE.toMillis());
			registry.setRedisLockType(type);
			rig.<AutoCloseable>own(registry::destroy);
			return locking(registry::obtain);
		});
	}

	private static Locker lock4j(Rig rig, int port) throws Exception {
		com.baomidou.lock.LockTemplate locks = new com.baomidou.lock.LockTemplate();
		Lock4jProperties defaults = new Lock4jProperties();
		locks.setProperties(defaults);
		locks.setExecutors(
				List.of(new RedisTemplateLockExecutor(new StringRedisTemplate(factory(rig, port)), defaults)));
		locks.afterPropertiesSet();
		return (key, work) -> {
			LockInfo lock = Objects.requireNonNull(locks.lock(key, LEASE.toMillis(), WAIT.toMillis()));
			work.run();
			locks.releaseLock(lock);
		};
	}

	/** It cannot wait, so it races only where no key is contended. */
	private static Locker floor(Rig rig, int port) {
		StringRedisTemplate redis = new StringRedisTemplate(factory(rig, port));
		RedisScript<Long> unlock = RedisScript
			.of("return redis.call('GET', KEYS[1]) == ARGV[1] and redis.call('DEL', KEYS[1]) or 0", Long.class);
		AtomicLong sequence = new AtomicLong();
		String instance = UUID.randomUUID().toString();
		return (key, work) -> {
			String token = instance + sequence.incrementAndGet();
			Assert.state(Objects.requireNonNull(redis.opsForValue().setIfAbsent(key, token, LEASE)), "contended");
			work.run();
			redis.execute(unlock, List.of(key), token);
		};
	}

	static Locker locking(Function<String, Lock> locks) {
		return (key, work) -> {
			Lock lock = locks.apply(key);
			lock.lock();
			try {
				work.run();
			}
			finally {
				lock.unlock();
			}
		};
	}

	static LettuceConnectionFactory factory(Rig rig, int port) {
		LettuceConnectionFactory factory = new LettuceConnectionFactory("127.0.0.1", port);
		factory.afterPropertiesSet();
		rig.<AutoCloseable>own(factory::destroy);
		return factory;
	}

	enum Role {

		/** This version of distlock, on its defaults. */
		DEFAULT,

		/** This version, with other settings or another API. */
		VARIANT,

		BASELINE, FLOOR, PEER

	}

	interface Connector {

		Locker connect(Rig rig, int port) throws Exception;

	}

	interface Locker {

		void run(String key, Runnable work);

	}

	static class Annotated {

		@DistributedLock(key = "#bizCode")
		public void run(String bizCode, Runnable work) {
			work.run();
		}

	}

}
