package dev.distlock.chaos;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

import dev.distlock.internal.sql.Dialect;
import dev.distlock.support.LongRun;
import dev.distlock.support.Rig;
import dev.distlock.support.Sentinels;
import dev.distlock.support.SqlDatabase;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;

import static dev.distlock.support.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * The chaos run of the commit guard: a bank on PostgreSQL, whose locks are on a Redis
 * that is flushed, and fails over with no acknowledgement. It takes
 * {@code chaos.duration} and {@code chaos.seed}.
 */
@LongRun
@EnabledOnOs(value = OS.LINUX, disabledReason = "It freezes processes")
@Timeout(value = 7, unit = TimeUnit.DAYS)
class BankTests {

	@AutoClose
	private final Rig rig = new Rig();

	private final SqlDatabase bank = SqlDatabase.create(Dialect.POSTGRESQL);

	private final Sentinels redis = this.rig.own(new Sentinels());

	private final long seed = Nemesis.seed();

	@TempDir(cleanup = CleanupMode.ON_SUCCESS)
	Path directory;

	@Test
	void withTheGuardNoUpdateIsLost() throws Exception {
		run(true, () -> lostUpdates() > 0 || refusedByTheGuard());
		assertThat(lostUpdates()).as("seed %d", this.seed).isZero();
	}

	@Test
	void withoutTheGuardUpdatesAreLost() throws Exception {
		run(false, () -> lostUpdates() > 0);
		assertThat(lostUpdates()).as("seed %d", this.seed).isPositive();
	}

	/**
	 * A renewal may notice every loss of a short run in time, so the flushes go on until
	 * one has had its effect.
	 */
	private void run(boolean guard, Callable<Boolean> struck) throws Exception {
		this.bank.jdbc().execute("""
				CREATE TABLE account (id TEXT PRIMARY KEY, balance BIGINT);
				INSERT INTO account VALUES ('a', 0), ('b', 0), ('c', 0);
				CREATE TABLE deposit (account TEXT)""");
		List<String> settings = Rig.with(this.redis.settings(),
				this.bank.settings("distributed-lock.guard-commit=" + guard, "distributed-lock.replicas.acks=0")
					.toArray(String[]::new));
		Contenders tellers = this.rig
			.own(new Contenders(Teller.class, (number) -> settings, new Versions(null), 0, this.directory, this.seed));
		tellers.awaitService();
		Fault flush = Faults.flush(this.redis);
		List<Fault> deck = Stream.of(Faults.ofHolders(), Faults.ofFailovers(this.redis), List.of(flush))
			.flatMap(List::stream)
			.toList();
		Map<String, Integer> faults = Nemesis.run(deck, tellers, Nemesis.duration(), this.seed);
		eventually().until(() -> {
			if (struck.call()) {
				return true;
			}
			Nemesis.run(List.of(flush), tellers, Duration.ZERO, this.seed)
				.forEach((name, more) -> faults.merge(name, more, Integer::sum));
			return false;
		});
		tellers.awaitService();
		History history = new History(tellers.stop(), Map.of(), 0);
		System.out.printf(
				"Bank, guard %s, seed %d: %d deposits, %d lost updates, %d commits refused by the guard, "
						+ "%d by the lease, %d rows in the guard's table, %d faults %s%n",
				guard, this.seed, count("COUNT(*) FROM deposit"), lostUpdates(), history.count(Event.Kind.FENCED_OFF),
				history.count(Event.Kind.LOST), guard ? count("COUNT(*) FROM distlock_guard") : 0,
				faults.values().stream().mapToInt(Integer::intValue).sum(), faults);
		assertThat(history.count(Event.Kind.CRASHED)).isZero();
	}

	private boolean refusedByTheGuard() throws IOException {
		try (Stream<Path> histories = Files.list(this.directory)) {
			return History.read(histories.toList()).stream().anyMatch((event) -> event.kind() == Event.Kind.FENCED_OFF);
		}
	}

	private long lostUpdates() {
		return count("(SELECT COUNT(*) FROM deposit) - (SELECT SUM(balance) FROM account)");
	}

	private long count(String query) {
		return this.bank.jdbc().queryForObject("SELECT " + query, Long.class);
	}

}
