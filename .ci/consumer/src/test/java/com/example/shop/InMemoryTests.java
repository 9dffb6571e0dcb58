package com.example.shop;

import dev.distlock.LockBusyException;
import dev.distlock.support.RedisTestBase;
import dev.distlock.test.AutoConfigureDistributedLock;
import dev.distlock.test.InMemoryLocks;
import org.junit.jupiter.api.Test;

import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

@SpringBootTest
@AutoConfigureDistributedLock
class InMemoryTests extends RedisTestBase {

	@Test
	void inASpringTest(@Autowired InMemoryLocks locks, @Autowired Orders orders) {
		check(locks, orders);
	}

	@Test
	void inAPlainTest() {
		try (InMemoryLocks locks = new InMemoryLocks()) {
			check(locks, locks.proxy(new Orders()));
		}
	}

	private static void check(InMemoryLocks locks, Orders orders) {
		assertThat(orders.change("1", locks::heldKeys)).containsExactly("order:1");
		try (InMemoryLocks.Elsewhere elsewhere = locks.holdElsewhere("order:2")) {
			assertThatExceptionOfType(LockBusyException.class).isThrownBy(() -> orders.change("2", () -> "ran"));
		}
	}

}
