package dev.distlock.jpa;

import dev.distlock.support.Slow;
import dev.distlock.support.SqlDatabase;
import dev.distlock.support.SqlServer;
import org.junit.jupiter.api.Test;

import org.springframework.test.context.DynamicPropertyRegistry;
import org.springframework.test.context.DynamicPropertySource;
import org.springframework.test.context.TestPropertySource;

import static org.assertj.core.api.Assertions.assertThat;

/** With auto-commit off, a request's first query fixes its connection's snapshot. */
@Slow
@TestPropertySource(
		properties = { "distributed-lock.jdbc.initialize-schema=always", "spring.datasource.hikari.auto-commit=false" })
class JpaMariaDbTests extends JpaTestCase {

	@DynamicPropertySource
	static void database(DynamicPropertyRegistry properties) {
		properties.add("spring.datasource.url", SqlDatabase.on(SqlServer.Product.MARIADB)::url);
	}

	@Test
	void snapshotOfAQueryOutsideAnyTransactionIsEnded() throws Exception {
		inRequest(() -> {
			this.entities.createQuery("SELECT COUNT(*) FROM Maker").getSingleResult();
			elsewhere("UPDATE product SET stock = stock - 1");
			this.shop.sell(1);
			this.entities.createQuery("SELECT COUNT(*) FROM Maker").getSingleResult();
			elsewhere("UPDATE product SET stock = stock - 1");
			this.shop.sell(1);
		});
		assertThat(stored("stock FROM product")).isEqualTo(46);
	}

}
