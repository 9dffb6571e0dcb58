package dev.distlock.manual;

import dev.distlock.test.AutoConfigureDistributedLock;
import dev.distlock.test.InMemoryLocks;
import org.junit.jupiter.api.Test;

import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.data.jpa.test.autoconfigure.DataJpaTest;
import org.springframework.context.annotation.Import;
import org.springframework.test.context.jdbc.Sql;
import org.springframework.test.context.transaction.TestTransaction;

import static org.assertj.core.api.Assertions.assertThat;

@DataJpaTest(showSql = false)
@AutoConfigureDistributedLock
@Import(InventoryService.class)
class InventoryServiceTests {

	@Autowired
	private InventoryService inventory;

	@Autowired
	private InMemoryLocks locks;

	@Test
	@Sql(statements = "INSERT INTO product (id, stock) VALUES (7, 1)")
	void sellsTheLastItemOnceAndKeepsTheLockUntilTheTransactionEnds() {
		assertThat(this.inventory.sell(7)).isTrue();
		assertThat(this.inventory.sell(7)).isFalse();
		assertThat(this.locks.heldKeys()).containsExactly("product:7");
		TestTransaction.end();
		assertThat(this.locks.heldKeys()).isEmpty();
	}

}
