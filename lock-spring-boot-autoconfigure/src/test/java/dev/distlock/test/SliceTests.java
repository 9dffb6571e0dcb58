package dev.distlock.test;

import org.junit.jupiter.api.Test;

import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.data.jpa.test.autoconfigure.DataJpaTest;
import org.springframework.context.annotation.Import;
import org.springframework.test.context.transaction.TestTransaction;

import static org.assertj.core.api.Assertions.assertThat;

@DataJpaTest
@AutoConfigureDistributedLock
@Import(Orders.class)
class SliceTests {

	@Test
	void lockIsKeptUntilTheTestsTransactionEnds(@Autowired Orders orders, @Autowired InMemoryLocks locks) {
		orders.pay(42, () -> assertThat(locks.heldKeys()).containsExactly("order:42"));
		assertThat(locks.heldKeys()).containsExactly("order:42");
		TestTransaction.end();
		assertThat(locks.heldKeys()).isEmpty();
	}

}
