package com.example.shop;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

import dev.distlock.DistributedLock;
import dev.distlock.LockBusyException;
import dev.distlock.support.RedisTestBase;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.context.annotation.Import;
import org.springframework.data.redis.core.StringRedisTemplate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.awaitility.Awaitility.await;

@SpringBootTest
@Import(MonoTests.Payments.class)
class MonoTests extends RedisTestBase {

	@Test
	void lockIsHeldUntilTheMonoEnds(@Autowired Payments payments, @Autowired StringRedisTemplate redis)
			throws Exception {
		Sinks.One<String> bank = Sinks.one();
		CompletableFuture<String> first = payments.pay("1", bank.asMono()).toFuture();
		await().until(() -> bank.currentSubscriberCount() == 1);
		assertThat(redis.hasKey("lock:payment:1")).isTrue();
		assertThatExceptionOfType(LockBusyException.class)
			.isThrownBy(() -> payments.pay("1", Mono.just("twice")).block(Duration.ofSeconds(20)));
		bank.tryEmitValue("paid");
		assertThat(first.get(20, TimeUnit.SECONDS)).isEqualTo("paid");
		await().until(() -> !redis.hasKey("lock:payment:1"));
	}

	static class Payments {

		@DistributedLock(name = "payment", key = "#id", waitTime = "0")
		public Mono<String> pay(String id, Mono<String> bank) {
			return bank;
		}

	}

}
