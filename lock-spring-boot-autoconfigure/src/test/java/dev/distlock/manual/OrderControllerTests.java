package dev.distlock.manual;

import dev.distlock.LockBusyException;
import dev.distlock.test.InMemoryLocks;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

class OrderControllerTests {

	@AutoClose
	private final InMemoryLocks locks = new InMemoryLocks("distributed-lock.wait-time=0");

	private final OrderController orders = this.locks.proxy(new OrderController());

	@Test
	void onlyTheLockedOrderIsBusy() {
		this.locks.holdElsewhere("order:42");
		assertThatExceptionOfType(LockBusyException.class).isThrownBy(() -> this.orders.pay(42));
		assertThat(this.orders.pay(43)).isEqualTo("Paid order 43");
	}

}
