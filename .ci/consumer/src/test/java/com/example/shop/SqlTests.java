package com.example.shop;

import java.sql.Connection;
import java.sql.Statement;

import javax.sql.DataSource;

import dev.distlock.LockAdmin;
import dev.distlock.LockLostException;
import dev.distlock.LockRequest;
import dev.distlock.LockTemplate;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.context.ApplicationContext;
import org.springframework.test.util.ReflectionTestUtils;
import org.springframework.transaction.support.TransactionTemplate;
import org.springframework.util.ClassUtils;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatNoException;

@EnabledIfSystemProperty(named = "consumer.variant", matches = "jdbc")
@SpringBootTest(properties = "distributed-lock.store=jdbc")
class SqlTests {

	@Test
	void noRedisClientIsBroughtIn() {
		assertThat(new String[] { "io.lettuce.core.RedisClient", "redis.clients.jedis.Jedis",
				"org.springframework.data.redis.core.RedisTemplate" })
			.noneMatch((name) -> ClassUtils.isPresent(name, null));
	}

	@Test
	void annotationHoldsTheKeyForTheCall(@Autowired Orders orders, @Autowired LockAdmin admin) {
		assertThat(orders.change("1", () -> admin.inspect("order:1").holders())).hasSize(1);
		assertThat(admin.inspect("order:1").holders()).isEmpty();
	}

	/** The health types differ between Boot's lines. */
	@Test
	void healthIsUp(@Autowired ApplicationContext context) {
		String bean = context.containsBean("locksHealthIndicator") ? "locksHealthIndicator" : "locksHealthContributor";
		Object health = ReflectionTestUtils.invokeMethod(context.getBean(bean), "health");
		assertThat(health).asString().startsWith("UP");
	}

	@Test
	void guardPassesACommitOnlyWhileItsClaimStands(@Autowired LockTemplate locks,
			@Autowired TransactionTemplate transactions, @Autowired DataSource source) {
		assertThatExceptionOfType(LockLostException.class)
			.isThrownBy(() -> locks.executeWithoutResult(LockRequest.of("account").guardCommit(), (lease) -> {
				assertThatNoException().isThrownBy(() -> transactions.execute((status) -> "first"));
				try (Connection connection = source.getConnection();
						Statement statement = connection.createStatement()) {
					statement.execute("DELETE FROM distlock_guard");
				}
				transactions.execute((status) -> "second");
			}))
			.withMessageContaining("commit guard");
	}

}
