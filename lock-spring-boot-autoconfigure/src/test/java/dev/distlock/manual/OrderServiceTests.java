package dev.distlock.manual;

import dev.distlock.LockBusyException;
import dev.distlock.LockUnavailableException;
import dev.distlock.test.InMemoryLocks;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

class OrderServiceTests {

	@AutoClose
	private final InMemoryLocks locks = new InMemoryLocks("distributed-lock.wait-time=0");

	private final FakePayments payments = new FakePayments();

	private final OrderService orders = this.locks.proxy(new OrderService(this.payments));

	@Test
	void chargesTheOrderAndReleasesItsLock() {
		this.orders.pay(42);
		assertThat(this.payments.charged).containsExactly(42L);
		assertThat(this.locks.heldKeys()).isEmpty();
	}

	@Test
	void doesNotChargeWhileAnotherInstanceHoldsTheLock() {
		this.locks.holdElsewhere("order:42");
		assertThatExceptionOfType(LockBusyException.class).isThrownBy(() -> this.orders.pay(42));
		assertThat(this.payments.charged).isEmpty();
	}

	@Test
	void doesNotChargeWhileRedisIsDown() {
		this.locks.setUnavailable(true);
		assertThatExceptionOfType(LockUnavailableException.class).isThrownBy(() -> this.orders.pay(42));
		assertThat(this.payments.charged).isEmpty();
	}

}
