package dev.distlock.manual;

import dev.distlock.LockBusyException;
import dev.distlock.test.AutoConfigureDistributedLock;
import dev.distlock.test.InMemoryLocks;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.context.annotation.Import;

import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

@Import({ OrderService.class, FakePayments.class })
@SpringBootTest(properties = "distributed-lock.wait-time=0")
@AutoConfigureDistributedLock
class OrderServiceSpringTests {

	@Autowired
	private OrderService orders;

	@Autowired
	private InMemoryLocks locks;

	@AfterEach
	void freeAllKeys() {
		this.locks.reset();
	}

	@Test
	void orderIsBusyWhileAnotherInstanceHoldsItsLock() {
		this.locks.holdElsewhere("order:42");
		assertThatExceptionOfType(LockBusyException.class).isThrownBy(() -> this.orders.pay(42));
	}

}
