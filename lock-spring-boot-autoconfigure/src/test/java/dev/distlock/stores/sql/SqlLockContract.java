package dev.distlock.stores.sql;

import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

import dev.distlock.Lease;
import dev.distlock.LockAdmin;
import dev.distlock.LockLostException;
import dev.distlock.LockRequest;
import dev.distlock.LockTemplate;
import dev.distlock.internal.sql.Dialect;
import dev.distlock.internal.sql.Sql;
import dev.distlock.internal.store.LockExecutor;
import dev.distlock.internal.store.ReportStore;
import dev.distlock.stores.LockContract;
import dev.distlock.stores.SharedLockContract;
import dev.distlock.support.Instance;
import dev.distlock.support.SqlDatabase;
import dev.distlock.tck.internal.FullStoreContract;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;

import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.support.TransactionTemplate;
import org.springframework.util.function.SingletonSupplier;

import static dev.distlock.support.Rig.PATIENCE;
import static dev.distlock.support.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

/** What the SQL store adds to the contract, on every database. */
abstract class SqlLockContract extends LockContract implements SharedLockContract {

	private final Supplier<SqlDatabase> database;

	SqlLockContract(Dialect dialect) {
		this.database = SingletonSupplier.of(() -> SqlDatabase.create(dialect));
	}

	@Override
	public Instance newInstance(String... settings) {
		return new Instance(this.database.get().storeSettings(settings),
				(context) -> context.register(SqlDatabase.Beans.class));
	}

	@Override
	protected Set<String> storedKeys() {
		return Set.copyOf(this.database.get().keys("distlock_lock", "1 = 1"));
	}

	@Override
	protected void delete(String key) {
		jdbc().update("DELETE FROM distlock_lock WHERE lock_key = ?", (Object) Sql.bytes("lock:" + key));
	}

	private JdbcTemplate jdbc() {
		return this.database.get().jdbc();
	}

	@Test
	void longestKeysAreToldApartByTheirLastByteAndNoneIsSql() {
		List<String> keys = List.of("é".repeat(511) + "aa", "é".repeat(511) + "aA", "é".repeat(511) + "a ", "e", "é",
				"'; DROP TABLE distlock_lock; --", "{now}", "?");
		LockTemplate locks = this.rig.own(newInstance("distributed-lock.key-prefix=" + "p".repeat(256))).locks();
		List<Lease> leases = keys.stream()
			.map((key) -> locks.acquire(LockRequest.of(key).waitTime(Duration.ZERO)))
			.toList();
		assertThat(storedKeys()).isEqualTo(keys.stream().map("p".repeat(256)::concat).collect(Collectors.toSet()));
		leases.forEach(Lease::close);
	}

	@Test
	void lockDoesNotJoinItsCallersTransaction() {
		Lease lease = this.first.bean(TransactionTemplate.class).execute((status) -> {
			status.setRollbackOnly();
			return this.here.acquire(KEY);
		});
		assertThat(this.there.tryAcquire(KEY, Duration.ZERO)).isEmpty();
		lease.close();
	}

	@Test
	void fiftyCallersThatEachHoldAConnectionOfAPoolOfTwoAllGetThrough() throws Exception {
		assertFiftyCallersGetThrough("eager");
	}

	void assertFiftyCallersGetThrough(String fetch) throws Exception {
		Instance small = this.rig.own(newInstance("spring.datasource.hikari.maximum-pool-size=2",
				"spring.datasource.connection-fetch=" + fetch,
				"spring.datasource.hikari.connection-timeout=" + PATIENCE.toMillis()));
		LockTemplate locks = small.locks();
		AtomicInteger total = new AtomicInteger();
		List<String> others = IntStream.range(0, 10).mapToObj((number) -> "other" + number).toList();
		try (Lease bystander = locks.acquire(LockRequest.of(others).leaseTime(SHORT_LEASE))) {
			this.rig.inParallel(50, (number) -> small.bean(TransactionTemplate.class).executeWithoutResult((status) -> {
				small.bean(JdbcTemplate.class).execute("SELECT 1");
				locks.executeWithoutResult(KEY.leaseTime(SHORT_LEASE).fenced(), (lease) -> {
					int read = total.get();
					// The first keeps the pool empty for three leases.
					assertThat(this.there.tryAcquire(KEY, (read == 0) ? SHORT_LEASE.multipliedBy(3) : Duration.ZERO))
						.isEmpty();
					total.set(read + 1);
				});
			}));
			assertThat(bystander.isHeld()).isTrue();
		}
		assertThat(total).hasValue(50);
	}

	@Test
	void largeReportsAreReadUpToTheLimitInBytes() {
		ReportStore board = this.first.bean(LockExecutor.class).reports();
		ReportStore.Topic topic = ReportStore.Topic.BLOCKED;
		try {
			for (String author : List.of("z1", "z2", "z3")) {
				board.post(topic, author, "x".repeat(ReportStore.MOST_BYTES * 2 / 5), PATIENCE).join();
			}
			assertThat(board.read(topic).join()).filteredOn((posting) -> posting.author().startsWith("z"))
				.extracting((posting) -> posting.text().isEmpty())
				.containsExactly(false, false, true);
		}
		finally {
			jdbc().update("DELETE FROM distlock_report WHERE OCTET_LENGTH(report) > 100000");
		}
	}

	@Test
	void poolThatDoesNotCommitAndKeepsSnapshotsChangesNothing() throws Exception {
		String[] strict = { "spring.datasource.hikari.auto-commit=false",
				"spring.datasource.hikari.transaction-isolation=TRANSACTION_SERIALIZABLE" };
		List<LockTemplate> both = List.of(this.rig.own(newInstance(strict)).locks(),
				this.rig.own(newInstance(strict)).locks());
		AtomicInteger total = new AtomicInteger();
		this.rig.inParallel(6, (number) -> {
			for (int i = 0; i < 20; i++) {
				both.get(number % 2).executeWithoutResult(KEY.fenced(), (lease) -> {
					int read = total.get();
					assertThat(storedKeys()).contains("lock:key");
					total.set(read + 1);
				});
			}
		});
		assertThat(total).hasValue(120);
	}

	@Test
	void rowOfTheFirstFormatIsHonouredUntilItExpiresAndThenRemoved() {
		String id = "0123456789abcdef0123456789abcdef";
		long inAMinute = TimeUnit.MILLISECONDS.toMicros(System.currentTimeMillis() + 60_000);
		jdbc().update("INSERT INTO distlock_lock (lock_key, entries, taken_at, expires_at) VALUES (?, ?, 0, ?)",
				Sql.bytes("lock:key"), Sql.bytes("holds 0 old one:" + id + ":7:x\nholds 120000000 gone:" + id
						+ ":6:0\nwaits 30000000 next:" + id.replace('0', 'f') + ":1:2"),
				inAMinute);
		LockAdmin.State state = this.first.bean(LockAdmin.class).inspect("key");
		assertThat(state.holders()).singleElement().satisfies((holder) -> {
			assertThat(holder.instance()).isEqualTo("old one");
			assertThat(holder.remaining()).isBetween(Duration.ofSeconds(10), Duration.ofSeconds(60));
		});
		assertThat(state.queue()).containsExactly("next");
		assertThat(this.here.tryAcquire(KEY, Duration.ZERO)).isEmpty();
		jdbc().update("UPDATE distlock_lock SET expires_at = expires_at - 60000000");
		eventually().until(() -> storedKeys().isEmpty());
	}

	@Test
	void holderWhoseRowHasExpiredCanNeitherRenewNorRelease() {
		Lease renewing = this.here.acquire(KEY.leaseTime(Duration.ofSeconds(3)));
		Lease closing = this.here.acquire("other");
		jdbc().update("UPDATE distlock_lock SET expires_at = taken_at");
		assertThatExceptionOfType(LockLostException.class).isThrownBy(closing::close);
		eventually().until(() -> !renewing.isHeld());
		assertThatExceptionOfType(LockLostException.class).isThrownBy(renewing::close);
		this.there.acquire(LockRequest.of(List.of("key", "other"))).close();
	}

	@Test
	void waiterThatDiedDoesNotBlockTheKeyForGood() {
		jdbc().update("INSERT INTO distlock_lock (lock_key, entries, taken_at, expires_at) VALUES (?, ?, 0, ?)",
				Sql.bytes("lock:key"), Sql.bytes("waits 0 dead:" + "0".repeat(32) + ":1:x"),
				TimeUnit.MILLISECONDS.toMicros(System.currentTimeMillis() + 500));
		assertThat(this.here.<Boolean, RuntimeException>execute(KEY, Lease::isHeld)).isTrue();
	}

	@Test
	void fencingTokensFollowTheClockAndSoRiseAfterTheCounterIsLost() {
		long earliest = TimeUnit.MILLISECONDS.toMicros(System.currentTimeMillis());
		long before = this.here.execute(KEY.fenced(), Lease::fencingToken);
		assertThat(before).isBetween(earliest, TimeUnit.MILLISECONDS.toMicros(System.currentTimeMillis() + 1));
		jdbc().update("UPDATE distlock_fence SET last_token = last_token + 3600000000");
		assertThat(this.there.<Long, RuntimeException>execute(KEY.fenced(), Lease::fencingToken))
			.isEqualTo(before + 3_600_000_001L);
		jdbc().update("DELETE FROM distlock_fence");
		assertThat(this.there.<Long, RuntimeException>execute(KEY.fenced(), Lease::fencingToken)).isGreaterThan(before);
	}

	@Nested
	class Commands extends FullStoreContract {

		@Override
		protected LockExecutor newStore() {
			return idleStore();
		}

	}

}
