package dev.distlock.manual;

import dev.distlock.test.AutoConfigureDistributedLock;
import org.junit.jupiter.api.Test;

import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.data.jpa.test.autoconfigure.DataJpaTest;
import org.springframework.context.annotation.Import;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.test.context.jdbc.Sql;

import static org.assertj.core.api.Assertions.assertThat;

/** Shares its context with {@link InventoryServiceTests}. */
@DataJpaTest(showSql = false)
@AutoConfigureDistributedLock
@Import(InventoryService.class)
class StaleEntityTests {

	@Test
	@Sql(statements = "INSERT INTO product (id, stock) VALUES (7, 1)")
	void entityLoadedBeforeTheLockIsRefreshed(@Autowired InventoryService inventory,
			@Autowired ProductRepository products, @Autowired JdbcTemplate jdbc) {
		Product loadedEarlier = products.findById(7L).orElseThrow();
		jdbc.update("UPDATE product SET stock = 0");
		assertThat(loadedEarlier.stock).isOne();
		assertThat(inventory.sell(7)).isFalse();
		assertThat(loadedEarlier.stock).isZero();
	}

}
