package dev.distlock.transactions;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

import dev.distlock.DistributedLock;
import dev.distlock.Lease;
import dev.distlock.LockAdmin;
import dev.distlock.LockLostException;
import dev.distlock.LockRequest;
import dev.distlock.LockTemplate;
import dev.distlock.support.RedisTestBase;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.test.annotation.DirtiesContext;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.AbstractPlatformTransactionManager;
import org.springframework.transaction.support.DefaultTransactionDefinition;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.awaitility.Awaitility.await;

/** Which transactions keep a lock, with two managers on two databases. */
@SpringBootTest(classes = TransactionManagersTests.Application.class,
		webEnvironment = SpringBootTest.WebEnvironment.NONE)
@DirtiesContext
class TransactionManagersTests extends RedisTestBase {

	@Autowired
	Service service;

	@Autowired
	LockAdmin admin;

	@Autowired
	LockTemplate locks;

	@Autowired
	Map<String, PlatformTransactionManager> managers;

	@ParameterizedTest
	@ValueSource(strings = { "audit", "messages" })
	void lockIsKeptUntilTheOuterTransactionThatItsMethodJoinedCompletes(String inner) {
		in("orders", () -> {
			in(inner, this.service::joinsOrders);
			assertThat(isLocked()).isTrue();
		});
		assertThat(isLocked()).isFalse();
	}

	@Test
	void lossOfSuchALockRollsTheOuterTransactionBack() {
		assertThatExceptionOfType(LockLostException.class).isThrownBy(() -> in("orders", () -> {
			in("audit", () -> this.locks.executeWithoutResult(LockRequest.of("key").maxHoldTime(Duration.ofSeconds(1)),
					Lease::ensureHeld));
			await().until(() -> !isLocked());
		}));
	}

	@Test
	void suspendedTransactionOfTheSameManagerDoesNotKeepIt() {
		in("orders", () -> {
			in("orders", TransactionDefinition.PROPAGATION_REQUIRES_NEW, this.service::joinsOrders);
			assertThat(isLocked()).isFalse();
			in("orders", TransactionDefinition.PROPAGATION_NOT_SUPPORTED, this.service::joinsOrders);
			assertThat(isLocked()).isFalse();
		});
	}

	@Test
	void callersCommitDoesNotDependOnTheLockOfANewTransaction() {
		in("orders", () -> {
			Lease lease = this.service.apartFromOrders(this.locks);
			await().until(() -> !lease.isHeld());
		});
		assertThat(isLocked()).isFalse();
	}

	@Test
	void newTransactionOfOneManagerCanStillJoinAnothers() {
		in("audit", () -> {
			assertThat(this.service.apartFromOrders(this.locks).isHeld()).isTrue();
		});
		assertThat(isLocked()).isFalse();
	}

	@Test
	void newTransactionIsRefusedAKeyOnlyIfItsOwnManagerKeepsIt() {
		Runnable inOrders = () -> in("orders", () -> {
			this.service.joinsOrders();
			assertThatIllegalStateException().isThrownBy(() -> this.service.apartFromOrders(this.locks))
				.withMessageContaining("suspended");
		});
		inOrders.run();
		in("audit", inOrders);
		in("audit", () -> {
			this.service.joinsOrders();
			assertThat(this.service.apartFromOrders(this.locks).keys()).containsExactly("key");
		});
		assertThat(isLocked()).isFalse();
	}

	@Test
	void callbackThatTheWorkRegisteredRunsUnderItsLock() {
		List<Boolean> seen = new ArrayList<>();
		in("orders", () -> this.locks.executeWithoutResult("key",
				(lease) -> TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
					@Override
					public void afterCompletion(int status) {
						seen.add(lease.isHeld());
					}
				})));
		assertThat(seen).containsExactly(true);
	}

	private boolean isLocked() {
		return !this.admin.inspect("key").holders().isEmpty();
	}

	private void in(String manager, Runnable work) {
		in(manager, TransactionDefinition.PROPAGATION_REQUIRED, work);
	}

	private void in(String manager, int propagation, Runnable work) {
		new TransactionTemplate(this.managers.get(manager), new DefaultTransactionDefinition(propagation))
			.executeWithoutResult((status) -> work.run());
	}

	@EnableAutoConfiguration
	@Import(Service.class)
	static class Application {

		@Bean
		JdbcTransactionManager orders() {
			return new JdbcTransactionManager(new DriverManagerDataSource("jdbc:h2:mem:"));
		}

		@Bean
		JdbcTransactionManager audit() {
			return orders();
		}

		/** As the managers of Kafka and JMS are set up. */
		@Bean
		JdbcTransactionManager messages() {
			JdbcTransactionManager manager = orders();
			manager.setTransactionSynchronization(AbstractPlatformTransactionManager.SYNCHRONIZATION_NEVER);
			return manager;
		}

	}

	static class Service {

		@DistributedLock(name = "key")
		@Transactional("orders")
		void joinsOrders() {
		}

		@DistributedLock(name = "key", maxHoldTime = "3s")
		@Transactional(transactionManager = "orders", propagation = Propagation.REQUIRES_NEW)
		Lease apartFromOrders(LockTemplate locks) {
			return locks.current().orElseThrow();
		}

	}

}
