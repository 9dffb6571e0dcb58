package dev.distlock.jpa;

import dev.distlock.support.Slow;
import dev.distlock.support.SqlDatabase;
import dev.distlock.support.SqlServer;
import org.hibernate.Session;
import org.junit.jupiter.api.Test;

import org.springframework.test.context.DynamicPropertyRegistry;
import org.springframework.test.context.DynamicPropertySource;
import org.springframework.test.context.TestPropertySource;

import static org.assertj.core.api.Assertions.assertThat;

/** PostgreSQL's driver reads large objects only inside a transaction. */
@Slow
@TestPropertySource(properties = "distributed-lock.jdbc.initialize-schema=always")
class JpaPostgresTests extends JpaTestCase {

	@DynamicPropertySource
	static void database(DynamicPropertyRegistry properties) {
		properties.add("spring.datasource.url", SqlDatabase.on(SqlServer.Product.POSTGRESQL)::url);
	}

	@Test
	void largeObjectIsRefreshedUnderOpenInView() throws Exception {
		elsewhere("UPDATE maker SET story = lo_from_bytea(0, 'old')");
		inRequest(() -> {
			Store.Maker maker = this.transactions.execute((status) -> this.entities.find(Store.Maker.class, 1L));
			elsewhere("UPDATE maker SET story = lo_from_bytea(0, 'new')");
			takeLock();
			assertThat(maker.story).isEqualTo("new");
			assertThat(this.entities.unwrap(Session.class).<Boolean>doReturningWork((it) -> it.getAutoCommit()))
				.isTrue();
			maker.rating++;
			commit();
		});
		assertThat(stored("rating FROM maker WHERE id = 1")).isEqualTo(2);
	}

}
