package dev.distlock.stores.redis;

import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Future;
import java.util.function.Supplier;

import dev.distlock.Lease;
import dev.distlock.LockAdmin;
import dev.distlock.stores.LockContract;
import dev.distlock.support.Instance;
import dev.distlock.support.Rig;
import dev.distlock.support.Topology;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import redis.clients.jedis.params.SetParams;

import org.springframework.util.function.SingletonSupplier;

import static dev.distlock.support.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;

/** The contract on real servers, and what only they can show. */
abstract class RedisLockContract extends LockContract {

	private final Supplier<Topology> topology;

	private final String[] settings;

	RedisLockContract(Supplier<Topology> topology, String... settings) {
		this.topology = SingletonSupplier.of(topology);
		this.settings = settings;
	}

	Topology topology() {
		return this.topology.get();
	}

	@Override
	public Instance newInstance(String... settings) {
		return new Instance(Rig.with(Rig.with(topology().settings(), this.settings), settings), (context) -> {
		});
	}

	@Override
	protected Set<String> storedKeys() {
		Set<String> keys = topology().keys("lock:*");
		keys.removeIf((key) -> key.startsWith("lock:~f"));
		return keys;
	}

	@Override
	protected void delete(String key) {
		topology().onMasters((redis) -> redis.del("lock:" + key));
	}

	@AfterAll
	@Override
	protected void stopInstances() {
		super.stopInstances();
		topology().close();
	}

	@Test
	void handWrittenLockKeepsUsOutAndWeKeepItOut() throws Exception {
		assertThat(setByHand()).containsOnly("OK");
		Future<Lease> waiter = this.rig.async(() -> this.here.acquire(KEY));
		assertThat(this.there.tryAcquire(KEY, Duration.ofMillis(200))).isEmpty();
		assertThat(waiter).isNotDone();
		assertThat(this.first.bean(LockAdmin.class).inspect("key").holders()).isNotEmpty()
			.allMatch((it) -> it.token() == null && it.instance() == null);
		delete("key");
		try (Lease lease = waiter.get()) {
			eventually().until(() -> !topology().onMasters((redis) -> redis.exists("lock:key")).contains(false));
			assertThat(setByHand()).containsOnlyNulls();
			assertThat(lease.isHeld()).isTrue();
		}
	}

	private List<String> setByHand() {
		return topology().onMasters((redis) -> redis.set("lock:key", "theirs", new SetParams().nx().px(600_000)));
	}

	@Test
	void keyOfAForeignTypeIsBusyAndLeftAlone() {
		topology().onMasters((redis) -> redis.hset("lock:key", "field", "value"));
		topology().onMasters((redis) -> redis.zadd("lock:ranking", 1, "member"));
		assertThat(this.here.tryAcquire("key", Duration.ofMillis(50))).isEmpty();
		assertThat(this.here.tryAcquire("ranking", Duration.ofMillis(50))).isEmpty();
		assertThat(storedKeys()).contains("lock:key", "lock:ranking");
		delete("key");
		delete("ranking");
	}

}
