package dev.distlock.guard;

import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;

import javax.sql.DataSource;

import dev.distlock.DistributedLock;
import dev.distlock.GuardedDataSource;
import dev.distlock.Lease;
import dev.distlock.LockDataSource;
import dev.distlock.LockTemplate;
import dev.distlock.internal.sql.Dialect;
import dev.distlock.support.Instance;
import dev.distlock.support.SqlDatabase;
import org.junit.jupiter.api.Assertions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.publisher.Mono;

import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.DataSourceInitializationAutoConfiguration;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabase;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabaseBuilder;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabaseType;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.support.TransactionTemplate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatException;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

/** Uses that the guard or the SQL store cannot honour, and the choice of a database. */
@ExtendWith(OutputCaptureExtension.class)
class RefusalTests extends GuardTestCase {

	private static final String GUARD = "distributed-lock.guard-commit=true";

	private static final String STORE = "distributed-lock.store=jdbc";

	RefusalTests() {
		super(Dialect.H2);
	}

	@ParameterizedTest
	@CsvSource({ GUARD + ", @GuardedDataSource", STORE + ", @LockDataSource" })
	void noDataSourceOrSeveralStopTheStart(String setting, String mark) {
		assertStartFails(List.of(setting), "needs a DataSource, and there is none");
		assertStartFails(List.of(setting), "Mark exactly one with " + mark, Two.class);
	}

	@Test
	void marksChooseADatabaseEachAndAnotherManagerIsWarnedOf(CapturedOutput log) {
		Instance only = this.rig.start(List.of(STORE), Marked.class);
		ApplicationContext context = only.context();
		only.locks().executeWithoutResult(ACCOUNT, (lease) -> {
			assertThat(rows(context.getBean("locks", DataSource.class), "distlock_lock")).isOne();
			assertThat(rows(context.getBean("work", DataSource.class), "distlock_guard")).isOne();
			new TransactionTemplate(context.getBean("other", PlatformTransactionManager.class))
				.executeWithoutResult(TransactionStatus::flush);
		});
		assertThat(log).contains("is not on the guarded DataSource");
	}

	private static int rows(DataSource source, String table) {
		return new JdbcTemplate(source).queryForObject("SELECT COUNT(*) FROM " + table, Integer.class);
	}

	@ParameterizedTest
	@CsvSource({ GUARD + ", distlock_guard", "distributed-lock.locks.a.guard-commit=true, distlock_guard",
			STORE + ", distlock_lock" })
	void missingTableStopsTheStartWithItsDdl(String setting, String table) {
		assertStartFails(List.of(setting, "distributed-lock.jdbc.initialize-schema=never"),
				"CREATE TABLE IF NOT EXISTS " + table, SqlDatabase.Beans.class);
	}

	@Test
	void lockInAConstructorWaitsForTheScriptsThatCreateTheTables() {
		Instance only = this.rig.start(settings(STORE, "distributed-lock.jdbc.initialize-schema=never",
				"spring.sql.init.schema-locations=classpath:dev/distlock/schema/*-h2.sql"), Early.class);
		assertThat(only.bean(Early.class).held).isTrue();
	}

	@Test
	void tablesAreNotCreatedUnaskedInADatabaseThatLasts(@TempDir Path directory) {
		assertStartFails(
				List.of("spring.datasource.url=jdbc:h2:" + directory.resolve("bank"),
						"distributed-lock.jdbc.initialize-schema=embedded"),
				"classpath:dev/distlock/schema/guard-h2.sql", Bank.Jdbc.class);
	}

	@Test
	void applicationThatGuardsNothingNeedsNoTableUntilARequestAsks() {
		LockTemplate locks = start(SqlDatabase.Beans.class, "distributed-lock.jdbc.initialize-schema=never").locks();
		assertThatException().isThrownBy(() -> locks.execute(ACCOUNT, Lease::isHeld))
			.withMessageContaining("CREATE TABLE");
	}

	@ParameterizedTest
	@CsvSource(delimiter = '|', textBlock = """
			spring.datasource.hikari.maximum-pool-size=1 | leaves a pool of 1 with none
			distributed-lock.replicas.acks=1             | cannot honour
			distributed-lock.redlock.nodes=redis://a     | cannot honour
			distributed-lock.locks.many.permits=1001     | at most 1,000 permits
			""")
	void whatTheStoreCannotDoStopsTheStart(String setting, String reason) {
		assertStartFails(List.of(STORE, setting), reason, SqlDatabase.Beans.class);
	}

	@ParameterizedTest
	@ValueSource(strings = { GUARD, STORE })
	void databaseThatIsDownOrAPrefixThatIsTooLongStopsTheStart(String setting) {
		assertStartFails(List.of(setting, "distributed-lock.key-prefix=" + "é".repeat(129)), "256 bytes",
				SqlDatabase.Beans.class);
		assertStartFails(List.of(setting, "spring.datasource.url=jdbc:h2:mem:absent;IFEXISTS=TRUE"),
				"cannot reach its database", SqlDatabase.Beans.class);
	}

	@Test
	void methodsThatCannotBeGuardedStopTheStart() {
		assertStartFails(List.of(), "needs an exclusive lock", SqlDatabase.Beans.class, Shared.class);
		assertStartFails(List.of(), "reactive transaction", SqlDatabase.Beans.class, Reactive.class);
		assertStartFails(List.of(GUARD), "under a future", SqlDatabase.Beans.class, Deferred.class);
		assertStartFails(List.of(GUARD), "would check nothing", NoManager.class);
	}

	@Test
	void requestsThatCannotBeGuardedAreRefusedAndTakeNothing() {
		Instance only = start();
		LockTemplate locks = only.locks();

		assertThatIllegalArgumentException().isThrownBy(() -> locks.execute(ACCOUNT.permits(2), Lease::isHeld))
			.withMessageContaining("needs an exclusive lock");
		assertThatIllegalArgumentException().isThrownBy(() -> locks.acquire(ACCOUNT))
			.withMessageContaining("acquired lease");
		assertThatIllegalStateException()
			.isThrownBy(() -> only.bean(TransactionTemplate.class)
				.executeWithoutResult((status) -> only.bean(Bank.class).deposit(10, Assertions::fail)))
			.withMessageContaining("inside a running transaction");
		assertThat(this.redis.keys("*")).isEmpty();
	}

	private void assertStartFails(List<String> settings, String reason, Class<?>... beans) {
		assertThatException().isThrownBy(() -> this.rig.start(settings(settings.toArray(String[]::new)), beans))
			.withStackTraceContaining(reason);
	}

	private static EmbeddedDatabase embedded() {
		return new EmbeddedDatabaseBuilder().setType(EmbeddedDatabaseType.H2).generateUniqueName(true).build();
	}

	static class NoManager {

		@Bean
		EmbeddedDatabase one() {
			return embedded();
		}

	}

	static class Two extends NoManager {

		@Bean
		EmbeddedDatabase another() {
			return embedded();
		}

	}

	static class Marked {

		@Bean
		@LockDataSource
		EmbeddedDatabase locks() {
			return embedded();
		}

		@Bean
		@GuardedDataSource
		EmbeddedDatabase work() {
			return embedded();
		}

		@Bean
		PlatformTransactionManager manager(@GuardedDataSource DataSource source) {
			return new JdbcTransactionManager(source);
		}

		@Bean
		PlatformTransactionManager other(@LockDataSource DataSource source) {
			return new JdbcTransactionManager(source);
		}

	}

	static class Shared {

		@DistributedLock(name = "a", permits = 2, guardCommit = true)
		public void run() {
		}

	}

	static class Reactive {

		@DistributedLock(name = "a", guardCommit = true)
		public Mono<Void> run() {
			return Mono.empty();
		}

	}

	static class Deferred {

		@DistributedLock(name = "a")
		public CompletableFuture<Void> run() {
			return CompletableFuture.completedFuture(null);
		}

	}

	@Import(SqlDatabase.Beans.class)
	@ImportAutoConfiguration(DataSourceInitializationAutoConfiguration.class)
	static class Early {

		final boolean held;

		Early(LockTemplate locks) {
			this.held = locks.execute(ACCOUNT, Lease::isHeld);
		}

	}

}
