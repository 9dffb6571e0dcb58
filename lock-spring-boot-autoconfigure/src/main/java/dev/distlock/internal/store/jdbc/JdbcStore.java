package dev.distlock.internal.store.jdbc;

import java.sql.SQLException;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

import javax.sql.DataSource;

import dev.distlock.internal.sql.Schema;
import dev.distlock.internal.sql.Sql;
import dev.distlock.internal.store.AcquireOptions;
import dev.distlock.internal.store.AcquireResult;
import dev.distlock.internal.store.Capabilities;
import dev.distlock.internal.store.HoldId;
import dev.distlock.internal.store.LockExecutor;
import dev.distlock.internal.store.LockState;
import dev.distlock.internal.store.Prefixes;
import dev.distlock.internal.store.ReportStore;
import dev.distlock.internal.store.Snapshot;

/**
 * Keeps locks in a database. Nothing wakes a waiter, so each refusal says when to poll.
 */
public final class JdbcStore implements LockExecutor {

	public static final Capabilities CAPABILITIES = new Capabilities("The database", Map.of(
			Capabilities.Feature.MANY_PERMITS,
			"store: jdbc keeps a key's holders in one row, and so allows at most 1,000 permits. Ask for fewer, or use Redis"));

	private static final long SHORTEST_POLL = TimeUnit.MILLISECONDS.toMicros(1);

	private static final long LONGEST_POLL = TimeUnit.MILLISECONDS.toMicros(250);

	private static final long PRUNING_INTERVAL = TimeUnit.SECONDS.toNanos(4);

	/** It changes nothing, but a replica refuses it. */
	private static final String TRIAL_WRITE = "DELETE FROM distlock_lock WHERE 1 = 0";

	private final Connections connections;

	private final Dispatcher dispatcher;

	private final Prefixes prefixes;

	private volatile long nextPruning = System.nanoTime();

	public JdbcStore(DataSource source, Schema schema, Prefixes prefixes, Duration timeout) {
		prefixes.all().values().forEach(Sql::checkedPrefix);
		this.prefixes = prefixes;
		this.connections = new Connections(source, schema, timeout);
		this.dispatcher = new Dispatcher(this.connections, timeout);
	}

	@Override
	public Capabilities capabilities() {
		return CAPABILITIES;
	}

	@Override
	public CompletableFuture<AcquireResult> acquire(String key, HoldId token, Duration lease, AcquireOptions approach) {
		return this.dispatcher.send((sql) -> {
			LockRow row = row(sql, key);
			LockRow.Version version = approach.firstTry() ? null : row.read();
			if (version == null && row.insert(token, lease)) {
				return AcquireResult.WON;
			}
			LockRow.Version taken = (version != null) ? version : row.read();
			if (taken == null) {
				throw LockRow.conflict();
			}
			return row.change(taken,
					(room) -> room.enter(token, lease, approach.queue()) ? AcquireResult.WON
							: new AcquireResult.Refused(room.holderName(), pause(taken, room.placeOf(token)),
									approach.queue()));
		});
	}

	/** Short while the key changes hands, and longer for those further back. */
	private static Duration pause(LockRow.Version row, long place) {
		long pause = Math.max(SHORTEST_POLL, (row.readAt() - row.takenAt()) / 8);
		return Duration.of(Math.min(LONGEST_POLL, pause * (place + 1)), ChronoUnit.MICROS);
	}

	@Override
	public CompletableFuture<Boolean> renew(String key, HoldId token, Duration lease) {
		return this.dispatcher.sendFirst((sql) -> {
			LockRow row = row(sql, key);
			return row.extendIfAlone(token, lease) || row.change((room) -> room.extend(token, lease));
		});
	}

	@Override
	public CompletableFuture<Boolean> release(String key, HoldId token, Duration keep) {
		return this.dispatcher.send((sql) -> {
			LockRow row = row(sql, key);
			return (keep.isZero() && row.deleteIfAlone(token)) || row.change((room) -> room.leave(token, keep));
		});
	}

	@Override
	public CompletableFuture<Boolean> swap(String key, HoldId from, HoldId to, Duration lease) {
		return this.dispatcher.sendFirst((sql) -> row(sql, key).change((room) -> room.swap(from, to, lease)));
	}

	/**
	 * A pool that is merely used up makes commands fail too, so only the pool can tell.
	 */
	@Override
	public CompletableFuture<Boolean> reaches(String key) {
		return this.dispatcher.sendFirst((sql) -> sql.query("SELECT 1", (row) -> true))
			.handle((rows, failure) -> failure == null || !this.connections.cannotConnect());
	}

	/**
	 * A token that holds the key after the number was issued held it before any
	 * successor.
	 */
	@Override
	public CompletableFuture<Long> fence(String key, HoldId token, long least) {
		return this.dispatcher.send((sql) -> {
			long number = nextFencingToken(sql, least);
			return row(sql, key).change((room) -> room.holds(token) ? number : 0L);
		});
	}

	private static long nextFencingToken(Sql sql, long least) throws SQLException {
		if (!sql.dialect().isMySql()) {
			return sql.query(sql.dialect().fence(), (row) -> row.getLong(1), least).get(0);
		}
		sql.update(sql.dialect().fence(), least);
		return sql.query("SELECT LAST_INSERT_ID()", (row) -> row.getLong(1)).get(0);
	}

	@Override
	public CompletableFuture<Snapshot> inspect(String key) {
		return this.dispatcher.send((sql) -> row(sql, key).change(LockState::snapshot));
	}

	/** The holder learns of it at its next renewal. */
	@Override
	public CompletableFuture<Boolean> evict(String key, HoldId token) {
		return release(key, token, Duration.ZERO);
	}

	@Override
	public ReportStore reports() {
		return new JdbcReportStore(this.dispatcher, this.prefixes.main());
	}

	@Override
	public CompletableFuture<Quorum> quorum() {
		return this.dispatcher.send((sql) -> sql.update(TRIAL_WRITE))
			.handle((none, failure) -> new Quorum((failure == null) ? 1 : 0, 1));
	}

	@Override
	public Runnable start(String instanceId, Listener listener) {
		return this.dispatcher.reserve(this::prune);
	}

	/**
	 * Crashed holders and minimum holds leave rows behind. Finding them reads the whole
	 * table, so between those sweeps it only tries a write.
	 */
	private int prune(Sql sql) throws SQLException {
		if (System.nanoTime() - this.nextPruning < 0) {
			return sql.update(TRIAL_WRITE);
		}
		this.nextPruning = System.nanoTime() + PRUNING_INTERVAL;
		return sql.update("DELETE FROM distlock_lock WHERE expires_at <= {now}") + JdbcReportStore.prune(sql);
	}

	@Override
	public void close() {
		// Its threads end by themselves, and the DataSource is the application's.
	}

	private LockRow row(Sql sql, String key) {
		return new LockRow(sql, this.prefixes.prefixOf(key) + this.prefixes.restOf(key));
	}

}
