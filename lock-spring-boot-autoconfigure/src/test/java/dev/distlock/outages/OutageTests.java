package dev.distlock.outages;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.stream.Stream;

import dev.distlock.DistributedLock;
import dev.distlock.Lease;
import dev.distlock.LockAdmin;
import dev.distlock.LockRequest;
import dev.distlock.LockTemplate;
import dev.distlock.LockUnavailableException;
import dev.distlock.OnLost;
import dev.distlock.OnUnavailable;
import dev.distlock.internal.engine.LockEngine;
import dev.distlock.support.Cluster;
import dev.distlock.support.FaultTestCase;
import dev.distlock.support.FirstClientOnly;
import dev.distlock.support.Instance;
import dev.distlock.support.RedisServer;
import dev.distlock.support.RedlockNodes;
import dev.distlock.support.Relay;
import dev.distlock.support.Rig;
import dev.distlock.support.Slow;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.publisher.Mono;

import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.cache.concurrent.ConcurrentMapCacheManager;
import org.springframework.data.redis.core.StringRedisTemplate;

import static dev.distlock.support.Rig.PATIENCE;
import static dev.distlock.support.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatException;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.catchThrowable;

/** When a method may run with no lock, and when callers stop waiting. */
class OutageTests extends FaultTestCase {

	@Test
	void methodProceedsThroughItsAdviceAndOthersFailAtOnceUntilRedisIsBack() {
		RedisServer redis = this.rig.own(new RedisServer());
		Instance app = start(redis.settings(), "distributed-lock.locks.named.on-unavailable=Proceed");
		Jobs jobs = app.bean(Jobs.class);
		redis.kill();
		assertThat(jobs.run("key")).isEqualTo("unlocked");
		assertThat(app.bean(SimpleMeterRegistry.class)
			.counter("distlock.outcomes", "lock", "job", "outcome", "proceeded")
			.count()).isEqualTo(1);
		assertThat(List.of(jobs.named(), jobs.future().join(), jobs.mono().block())).containsOnly("unlocked");
		assertThat(jobs.cached()).isSameAs(jobs.cached());
		assertThatExceptionOfType(LockUnavailableException.class).isThrownBy(jobs::withAStrictLockToo);
		assertThatExceptionOfType(LockUnavailableException.class)
			.isThrownBy(() -> app.locks().execute(LockRequest.named("named"), Lease::keys))
			.withMessageContaining("longer than the wait time");
		CompletableFuture<Lease> patient = app.locks().acquireAsync(KEY);
		redis.start();
		patient.join().close();
		assertThat(jobs.run("key")).isEqualTo("locked");
	}

	@Test
	void refusalIsNoOutage() {
		RedisServer redis = this.rig.own(new RedisServer());
		Jobs jobs = start(redis.settings()).bean(Jobs.class);
		redis.call((it) -> it.configSet("maxmemory", "1"));
		assertThatExceptionOfType(LockUnavailableException.class).isThrownBy(() -> jobs.run("key"))
			.withMessageContaining("OOM");
		redis.call((it) -> it.aclSetUser("default", "-evalsha", "-set"));
		assertThatExceptionOfType(LockUnavailableException.class).isThrownBy(() -> jobs.run("key"))
			.withMessageContaining("denied");
	}

	@Test
	void oneTimeOutIsNoOutage() {
		Relay relay = this.rig.own(new Relay(this.rig.own(new RedisServer()).port()));
		Jobs jobs = start(relay.settings(), "distributed-lock.command-timeout=500ms").bean(Jobs.class);
		relay.fallSilentAfter("job:key");
		assertThatExceptionOfType(LockUnavailableException.class).isThrownBy(() -> jobs.run("key"));
		assertThat(relay.hasDropped()).isTrue();
	}

	@ParameterizedTest
	@ValueSource(booleans = { false, true })
	@FirstClientOnly
	void poolThatTheApplicationHasUsedUpIsNoOutage(boolean afterADroppedConnection) {
		RedisServer server = this.rig.own(new RedisServer());
		Relay relay = this.rig.own(new Relay(server.port()));
		Instance app = start(relay.settings(), "spring.data.redis.client-type=jedis",
				"spring.data.redis.jedis.pool.max-active=3", "distributed-lock.command-timeout=500ms")
			.warmedUp();
		server.awaitListeners(1);
		if (afterADroppedConnection) {
			// Nothing follows an inspection that fails.
			relay.dropReplyTo("lock:dropped");
			assertThatException().isThrownBy(() -> app.bean(LockAdmin.class).inspect("dropped"));
		}
		StringRedisTemplate redis = app.bean(StringRedisTemplate.class);
		for (int i = 0; i < 3; i++) {
			this.rig.async(() -> redis.opsForList().leftPop("nothing", PATIENCE));
		}
		eventually().until(() -> catchThrowable(() -> app.locks().execute("other", Lease::keys)) != null);
		assertThatExceptionOfType(LockUnavailableException.class).isThrownBy(() -> app.bean(Jobs.class).run("key"));
	}

	@Test
	@Slow
	void knownHolderAndShutdownKeepAMethodOut() {
		RedisServer redis = this.rig.own(new RedisServer());
		Instance app = start(redis.settings(), "distributed-lock.locks.job.wait-time=3s");
		Jobs jobs = app.bean(Jobs.class);
		redis.call((it) -> it.set("lock:job:theirs", "somebody"));
		Lease reader = app.locks()
			.acquire(LockRequest.of("job:read").shared().leaseTime(Duration.ofSeconds(2)).onLost(OnLost.LOG));
		long asked = redis.calls("getrange");
		Future<String> behindAnother = this.rig.async(() -> jobs.run("theirs"));
		eventually().until(() -> redis.calls("getrange") > asked + 1);
		redis.kill();
		assertThat(behindAnother).failsWithin(PATIENCE)
			.withThrowableOfType(ExecutionException.class)
			.withCauseInstanceOf(LockUnavailableException.class);
		assertThat(jobs.run("free")).isEqualTo("unlocked");
		assertThat(reader.isHeld()).as("its work goes on, though its lease has run out").isFalse();
		assertThatExceptionOfType(LockUnavailableException.class).isThrownBy(() -> jobs.run("read"));
		reader.close();
		assertThat(jobs.run("read")).isEqualTo("unlocked");
		app.bean(LockEngine.class).drain();
		assertThatExceptionOfType(LockUnavailableException.class).isThrownBy(() -> jobs.run("free"));
	}

	@Test
	@Slow
	void deadClusterNodeIsNoOutageForOtherNodesKeys() {
		Cluster cluster = this.rig.own(new Cluster(false));
		Jobs jobs = start(cluster.settings()).bean(Jobs.class);
		RedisServer dead = cluster.masterOf("lock:job:a");
		String other = Stream.of("b", "c", "d", "e")
			.filter((key) -> !cluster.masterOf("lock:job:" + key).equals(dead))
			.findFirst()
			.orElseThrow();
		dead.kill();
		assertThat(jobs.run("a")).isEqualTo("unlocked");
		assertThat(jobs.run(other)).isEqualTo("locked");
		assertThatExceptionOfType(LockUnavailableException.class).isThrownBy(() -> jobs.run(List.of("a", other)));
	}

	@Test
	@Slow
	void redlockIsOutOnlyWithoutAMajority() {
		RedlockNodes servers = this.rig.own(new RedlockNodes());
		Jobs jobs = start(servers.settings()).bean(Jobs.class);
		servers.nodes().subList(0, 2).forEach(RedisServer::kill);
		assertThat(jobs.run("a")).isEqualTo("locked");
		servers.nodes().get(2).kill();
		assertThat(jobs.run("b")).isEqualTo("unlocked");
	}

	@ParameterizedTest
	@ValueSource(classes = { Fenced.class, Guarded.class })
	@FirstClientOnly
	void proceedingIsRefusedWithFencingOrTheGuard(Class<?> bean) {
		assertThatException().isThrownBy(() -> this.rig
			.start(List.of("distributed-lock.store=memory", "distributed-lock.locks.job.on-unavailable=proceed"), bean))
			.withMessageContaining("Remove proceed");
	}

	@Override
	protected Instance start(List<String> server, String... settings) {
		return this.rig
			.start(Rig.with(Rig.with(server, "spring.data.redis.client-type=" + CLIENT, "distributed-lock.wait-time=0"),
					settings), Jobs.class, SimpleMeterRegistry.class, ConcurrentMapCacheManager.class, Caching.class)
			.warmedUp();
	}

	@EnableCaching
	static class Caching {

	}

	static class Jobs {

		@Autowired
		private LockTemplate locks;

		@DistributedLock(name = "job", key = "#key", onUnavailable = OnUnavailable.PROCEED)
		String run(Object key) {
			return state();
		}

		@DistributedLock(name = "named")
		String named() {
			return state();
		}

		@DistributedLock(name = "named")
		CompletableFuture<String> future() {
			return CompletableFuture.completedFuture(state());
		}

		@DistributedLock(name = "named")
		Mono<String> mono() {
			return Mono.just(state());
		}

		@DistributedLock(name = "named")
		@Cacheable("cached")
		Object cached() {
			return new Object();
		}

		@DistributedLock(name = "named")
		@DistributedLock(name = "strict")
		void withAStrictLockToo() {
		}

		private String state() {
			return this.locks.current().isPresent() ? "locked" : "unlocked";
		}

	}

	static class Fenced {

		@DistributedLock(name = "other", fenced = true, onUnavailable = OnUnavailable.PROCEED)
		void run() {
		}

	}

	static class Guarded {

		@DistributedLock(name = "job", guardCommit = true)
		void run() {
		}

	}

}
