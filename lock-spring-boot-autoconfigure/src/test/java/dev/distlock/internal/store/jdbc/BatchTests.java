package dev.distlock.internal.store.jdbc;

import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;

import javax.sql.DataSource;

import dev.distlock.internal.sql.Dialect;
import dev.distlock.internal.sql.Schema;
import dev.distlock.internal.sql.Sql;
import dev.distlock.internal.sql.TablePrefix;
import dev.distlock.internal.store.AcquireOptions;
import dev.distlock.internal.store.AcquireResult;
import dev.distlock.internal.store.HoldId;
import dev.distlock.internal.store.LockExecutor;
import dev.distlock.internal.store.Mode;
import dev.distlock.internal.store.Prefixes;
import dev.distlock.internal.store.Snapshot;
import dev.distlock.internal.store.record.Connector;
import dev.distlock.internal.store.record.PlainRecordStore;
import dev.distlock.internal.store.record.RecordExecutor;
import dev.distlock.internal.store.record.RecordStore;
import dev.distlock.spi.LockStore;
import dev.distlock.support.Rig;
import dev.distlock.support.Slow;
import dev.distlock.support.SqlDatabase;
import org.aopalliance.intercept.MethodInterceptor;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import org.springframework.aop.MethodBeforeAdvice;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

import static dev.distlock.support.Rig.PATIENCE;
import static dev.distlock.support.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatException;

/** Commands that are queued together share their statements, on every database. */
class BatchTests {

	@Nested
	class H2 extends Cases {

		H2() {
			super(Dialect.H2);
		}

	}

	@Slow
	@Nested
	class Postgres extends Cases {

		Postgres() {
			super(Dialect.POSTGRESQL);
		}

		@Test
		void renewalsDoNotCountUntilTheSynchronousStandbyHasThem() {
			List<CompletableFuture<Boolean>> renewals = List.of(holdAndRenew("key"), holdAndRenew("other"));
			requireStandby("absent");
			try {
				this.gate.complete(true);
				eventually().during(Duration.ofSeconds(3))
					.until(() -> renewals.stream().noneMatch(CompletableFuture::isDone));
			}
			finally {
				requireStandby("");
			}
			assertThat(renewals).allMatch(CompletableFuture::join);
		}

		/** Commits begin to wait once the checkpointer has read the setting. */
		private void requireStandby(String name) {
			JdbcTemplate jdbc = this.database.jdbc();
			jdbc.execute("ALTER SYSTEM SET synchronous_standby_names = '" + name + "'");
			jdbc.execute("SELECT pg_reload_conf()");
			eventually().until(() -> name.equals(jdbc.queryForObject("SHOW synchronous_standby_names", String.class)));
			jdbc.execute("CHECKPOINT");
		}

	}

	@Slow
	@Nested
	class Maria extends Cases {

		Maria() {
			super(Dialect.MARIADB);
		}

	}

	@Slow
	@Nested
	class MySql extends Cases {

		MySql() {
			super(Dialect.MYSQL);
		}

	}

	@Timeout(60)
	abstract static class Cases {

		private static final Duration LEASE = Duration.ofMinutes(1);

		private static final Duration LONGER = Duration.ofMinutes(10);

		private static final AcquireOptions FIRST_TRY = new AcquireOptions(true, true);

		private static final AcquireOptions POLL = new AcquireOptions(false, true);

		@AutoClose
		private final Rig rig = new Rig();

		final SqlDatabase database;

		private final LockExecutor direct;

		/** It runs nothing until the gate opens, so its commands are queued together. */
		private final LockExecutor gated;

		final CompletableFuture<Boolean> gate = new CompletableFuture<>();

		private final List<String> calls = new CopyOnWriteArrayList<>();

		private volatile Runnable beforeBatchWrite = () -> {
		};

		Cases(Dialect dialect) {
			this.database = SqlDatabase.create(dialect);
			RecordStore plain = connect();
			this.direct = executor((work) -> work.accept(plain));
			ProxyFactory watched = new ProxyFactory(connect().locks());
			watched.addAdvice((MethodBeforeAdvice) (method, arguments, target) -> {
				this.calls.add(method.getName());
				if (method.getName().equals("replaceAll")) {
					this.beforeBatchWrite.run();
				}
			});
			this.gated = executor((work) -> {
				this.gate.join();
				work.accept(new PlainRecordStore((LockStore) watched.getProxy(), ""));
			});
		}

		@Test
		void renewalsShareOneReadAndOneWriteAndEachKeyGetsItsOwnLease() {
			List<CompletableFuture<Boolean>> renewals = new ArrayList<>();
			for (int i = 0; i < 150; i++) {
				this.direct.acquire("é" + i, id('a', i), LEASE, FIRST_TRY).join();
				renewals.add(this.gated.renew("é" + i, id('a', i), Duration.ofHours(i + 1)));
			}
			this.gate.complete(true);
			assertThat(renewals).allMatch(CompletableFuture::join);
			assertThat(this.calls).containsExactly("readAll", "replaceAll", "readAll", "replaceAll");
			for (int i = 0; i < 150; i++) {
				assertThat(holders("é" + i)).containsExactly(id('a', i));
				assertThat(timeLeft("é" + i)).isBetween(Duration.ofHours(i), Duration.ofHours(i + 1));
			}
		}

		@Test
		void pollsShareOneReadAndWriteOnlyWhatTheyWin() {
			List<String> keys = List.of("held", "also held", "freed");
			for (String key : keys) {
				this.direct.acquire(key, id('a', 1), LEASE, FIRST_TRY).join();
				this.direct.acquire(key, id('b', 1), LEASE, new AcquireOptions(true, true, 10_000)).join();
			}
			this.direct.release("freed", id('a', 1), Duration.ZERO).join();
			List<CompletableFuture<AcquireResult>> polls = keys.stream()
				.map((key) -> this.gated.acquire(key, id('b', 1), LEASE, POLL))
				.toList();
			this.gate.complete(true);
			assertThat(polls).map((poll) -> poll.join().equals(AcquireResult.WON)).containsExactly(false, false, true);
			assertThat(this.calls).containsExactly("readAll", "replaceAll");
			assertThat(holders("held")).containsExactly(id('a', 1));
			assertThat(holders("freed")).containsExactly(id('b', 1));
		}

		@Test
		void readersOfOneKeyAreAllRenewed() {
			List<CompletableFuture<Boolean>> renewals = new ArrayList<>();
			for (int i = 0; i < 3; i++) {
				HoldId reader = HoldId.of("name", "a".repeat(32), i, Mode.READER);
				this.direct.acquire("key", reader, LEASE, FIRST_TRY).join();
				renewals.add(this.gated.renew("key", reader, LONGER));
			}
			this.gate.complete(true);
			assertThat(renewals).allMatch(CompletableFuture::join);
			assertThat(this.direct.inspect("key").join().holders()).hasSize(3)
				.allMatch((holder) -> holder.remaining().compareTo(LEASE) > 0);
		}

		@Test
		void lateBatchDoesNotOverwriteTheNextHolder() {
			CompletableFuture<Boolean> lost = holdAndRenew("lost");
			CompletableFuture<Boolean> kept = holdAndRenew("kept");
			this.beforeBatchWrite = () -> {
				this.direct.evict("lost", id('a', 1)).join();
				this.direct.acquire("lost", id('b', 1), LEASE, FIRST_TRY).join();
			};
			this.gate.complete(true);
			assertThat(lost.join()).isFalse();
			assertThat(holders("lost")).containsExactly(id('b', 1));
			assertThat(kept.join()).isTrue();
			assertThat(timeLeft("kept")).isGreaterThan(LEASE);
		}

		@Test
		void missingAndForeignRowsFailOnlyTheirOwnKeys() {
			CompletableFuture<Boolean> foreign = holdAndRenew("foreign");
			CompletableFuture<Boolean> missing = this.gated.renew("missing", id('a', 1), LONGER);
			CompletableFuture<Boolean> kept = holdAndRenew("kept");
			this.database.jdbc()
				.update("UPDATE distlock_lock SET entries = ? WHERE lock_key = ?", Sql.bytes("?"),
						Sql.bytes("foreign"));
			this.gate.complete(true);
			assertThatException().isThrownBy(foreign::join).withMessageContaining("written by something else");
			assertThat(missing.join()).isFalse();
			assertThat(kept.join()).isTrue();
		}

		@ParameterizedTest
		@ValueSource(booleans = { true, false })
		void rowThatSomebodyKeepsLockedHoldsUpNoOther(boolean inTheBatch) throws SQLException {
			this.direct.acquire("key3a", id('a', 1), LEASE, FIRST_TRY).join();
			if (inTheBatch) {
				this.gated.renew("key3a", id('a', 1), LONGER);
			}
			List<CompletableFuture<Boolean>> others = IntStream.range(0, 60)
				.mapToObj((i) -> holdAndRenew("key" + i))
				.toList();
			lockRow("key3a");
			this.gate.complete(true);
			assertThat(others).allSatisfy((other) -> assertThat(other).succeedsWithin(PATIENCE).isEqualTo(true));
		}

		@Test
		void cleanUpGoesThroughTheTableInStepsAndLeavesWhatIsLive() {
			JdbcRecordStore store = connect();
			insertRows(1200, (i) -> i % 2 == 0);
			String next = store.deleteExpired(null);
			assertThat(this.database.keys("distlock_lock", "expires_at = 1")).hasSizeBetween(300, 400);
			next = store.deleteExpired(next);
			assertThat(next).isNotNull();
			assertThat(store.deleteExpired(next)).isNull();
			assertThat(this.database.keys("distlock_lock", "expires_at = 1")).isEmpty();
			assertThat(this.database.keys("distlock_lock", "1 = 1")).hasSize(600);
		}

		@Test
		void cleanUpPassesRowsThatSomebodyKeepsLocked() throws SQLException {
			JdbcRecordStore store = connect();
			insertRows(60, (i) -> i != 1);
			lockRow("e1");
			lockRow("e2");
			assertThat(this.rig.async(() -> store.deleteExpired(null))).succeedsWithin(PATIENCE);
			assertThat(this.database.keys("distlock_lock", "1 = 1")).containsExactlyInAnyOrder("e1", "e2");
		}

		@Test
		void cleanUpPassesAReportThatSomebodyKeepsLocked() throws SQLException {
			JdbcRecordStore store = connect();
			store.writeReport("topic", "locked", "text", Duration.ZERO);
			store.writeReport("topic", "expired", "text", Duration.ZERO);
			store.writeReport("topic", "live", "text", LONGER);
			leaveUncommitted("UPDATE distlock_report SET written_at = 7 WHERE topic = ? AND author = ?",
					Sql.bytes("topic"), Sql.bytes("locked"));
			assertThat(this.rig.async(() -> store.deleteExpired(null))).succeedsWithin(PATIENCE);
			assertThat(open().query("SELECT author FROM distlock_report", (row) -> Sql.text(row, "author")))
				.contains("locked", "live")
				.doesNotContain("expired");
		}

		@Test
		void cleanUpLeavesARowThatWasTakenAfterItLooked() throws SQLException {
			insertRows(1, (i) -> true);
			Sql sql = open();
			ProxyFactory late = new ProxyFactory(Connection.class, (MethodInterceptor) (call) -> {
				if (Arrays.toString(call.getArguments()).contains("DELETE")) {
					this.database.jdbc().update("UPDATE distlock_lock SET expires_at = ?", Long.MAX_VALUE);
				}
				return call.proceed();
			});
			late.setTarget(sql.connection());
			ManyRows.deleteExpired(new Sql((Connection) late.getProxy(), sql.database()), null);
			assertThat(this.database.keys("distlock_lock", "expires_at > 1")).hasSize(1);
		}

		private void insertRows(int count, IntPredicate expired) {
			List<Object[]> rows = new ArrayList<>();
			for (int i = 0; i < count; i++) {
				byte[] key = Sql.bytes(((i % 3 == 0) ? "é" : "e") + i);
				rows.add(new Object[] { key, key, expired.test(i) ? 1 : Long.MAX_VALUE });
			}
			this.database.jdbc().batchUpdate("INSERT INTO distlock_lock VALUES (?, ?, 0, ?)", rows);
		}

		private void lockRow(String key) throws SQLException {
			leaveUncommitted("UPDATE distlock_lock SET taken_at = 7 WHERE lock_key = ?", Sql.bytes(key));
		}

		/** As an operator does who forgets to commit. */
		private void leaveUncommitted(String statement, Object... values) throws SQLException {
			Sql other = open();
			other.connection().setAutoCommit(false);
			other.update(statement, values);
			this.rig.<AutoCloseable>own(other.connection()::rollback);
		}

		CompletableFuture<Boolean> holdAndRenew(String key) {
			this.direct.acquire(key, id('a', 1), LEASE, FIRST_TRY).join();
			return this.gated.renew(key, id('a', 1), LONGER);
		}

		private List<HoldId> holders(String key) {
			return this.direct.inspect(key).join().holders().stream().map(Snapshot.Entry::id).toList();
		}

		private Duration timeLeft(String key) {
			return this.direct.inspect(key).join().holders().get(0).remaining();
		}

		private JdbcRecordStore connect() {
			return new JdbcRecordStore(new Statements(open()), "");
		}

		private Sql open() {
			DataSource source = new DriverManagerDataSource(this.database.url());
			Schema schema = new Schema(Schema.Part.STORE, TablePrefix.parse(TablePrefix.DEFAULT),
					Schema.Initialization.ALWAYS);
			try {
				return schema.on(this.rig.own(source.getConnection()), source);
			}
			catch (SQLException ex) {
				throw new IllegalStateException(ex);
			}
		}

		private static LockExecutor executor(Connector connector) {
			return new RecordExecutor(connector, JdbcStore.CAPABILITIES, new Prefixes("", Map.of()),
					new RecordExecutor.Limits(1, 10, Duration.ofMillis(250), Duration.ofMinutes(1)));
		}

		private static HoldId id(char instance, int sequence) {
			return HoldId.of("name", String.valueOf(instance).repeat(32), sequence, Mode.EXCLUSIVE);
		}

	}

}
