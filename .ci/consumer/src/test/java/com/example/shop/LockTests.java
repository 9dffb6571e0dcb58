package com.example.shop;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

import dev.distlock.Lease;
import dev.distlock.LockAdmin;
import dev.distlock.LockBusyException;
import dev.distlock.LockMode;
import dev.distlock.LockRequest;
import dev.distlock.LockTemplate;
import dev.distlock.support.RedisTestBase;
import org.junit.jupiter.api.Test;

import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.data.redis.core.StringRedisTemplate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.awaitility.Awaitility.await;

@SpringBootTest
class LockTests extends RedisTestBase {

	@Autowired
	Orders orders;

	@Autowired
	LockTemplate locks;

	@Autowired
	LockAdmin admin;

	@Autowired
	StringRedisTemplate redis;

	@Test
	void clientIsTheOneAskedFor() {
		assertThat(this.redis.getRequiredConnectionFactory().getClass().getSimpleName())
			.startsWith("jedis".equals(System.getProperty("consumer.variant")) ? "Jedis" : "Lettuce");
	}

	@Test
	void annotationHoldsTheKeyForTheCall() {
		assertThat(this.orders.change("1", () -> this.redis.hasKey("lock:order:1"))).isTrue();
		await().until(() -> !this.redis.hasKey("lock:order:1"));
	}

	@Test
	void busyLockIsRefusedAndAWaiterGetsItLater() throws Exception {
		this.redis.opsForValue().set("lock:order:2", "someone else", Duration.ofMinutes(1));
		assertThatExceptionOfType(LockBusyException.class).isThrownBy(() -> this.orders.change("2", () -> "ran"));
		CompletableFuture<Lease> waiter = this.locks
			.acquireAsync(LockRequest.of("order:2").waitTime(Duration.ofSeconds(20)));
		await().until(() -> !this.admin.inspect("order:2").queue().isEmpty());
		this.redis.delete("lock:order:2");
		waiter.get(20, TimeUnit.SECONDS).close();
	}

	@Test
	void readersShareAndKeepAWriterOut() throws Exception {
		try (Lease reader = this.locks.acquireAsync(LockRequest.of("order:3").shared()).get(20, TimeUnit.SECONDS)) {
			assertThat(this.orders.read("3", () -> this.admin.inspect("order:3").holders()))
				.extracting(LockAdmin.Holder::mode)
				.containsExactly(LockMode.SHARED, LockMode.SHARED);
			assertThatExceptionOfType(LockBusyException.class).isThrownBy(() -> this.orders.change("3", () -> "ran"));
			reader.ensureHeld();
		}
	}

	@Test
	void adminShowsAndFreesAHold() {
		Lease lease = this.locks.acquire("order:4");
		assertThat(this.admin.heldHere()).extracting(LockAdmin.LocalHold::key).contains("order:4");
		String token = this.admin.inspect("order:4").holders().get(0).token();
		assertThat(this.admin.forceRelease("order:4", token)).isTrue();
		assertThat(this.admin.inspect("order:4").holders()).isEmpty();
		await().until(() -> !lease.isHeld());
	}

}
