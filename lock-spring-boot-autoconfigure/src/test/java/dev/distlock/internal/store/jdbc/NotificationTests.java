package dev.distlock.internal.store.jdbc;

import java.sql.SQLException;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;

import javax.sql.DataSource;

import com.zaxxer.hikari.HikariDataSource;
import dev.distlock.internal.sql.Schema;
import dev.distlock.internal.sql.TablePrefix;
import dev.distlock.internal.store.AcquireOptions;
import dev.distlock.internal.store.HoldId;
import dev.distlock.internal.store.LockExecutor;
import dev.distlock.internal.store.Mode;
import dev.distlock.internal.store.Prefixes;
import dev.distlock.internal.store.record.Connector;
import dev.distlock.support.Messages;
import dev.distlock.support.Rig;
import dev.distlock.support.Slow;
import dev.distlock.support.SqlDatabase;
import dev.distlock.support.SqlServer;
import dev.distlock.support.SqlServer.Product;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;

import static dev.distlock.support.Rig.PATIENCE;
import static dev.distlock.support.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;

/** Wake-ups on PostgreSQL, and the connection that listens for them. */
@Slow
class NotificationTests {

	private static final Duration LEASE = Duration.ofMinutes(1);

	private static final AcquireOptions WAITING = new AcquireOptions(false, true);

	private static final HoldId HOLDER = HoldId.of("holder", "a".repeat(32), 1, Mode.EXCLUSIVE);

	private static final HoldId WAITER = HoldId.of("waiter", "b".repeat(32), 1, Mode.EXCLUSIVE);

	@AutoClose
	private final Rig rig = new Rig();

	private final SqlDatabase database = SqlDatabase.on(Product.POSTGRESQL);

	private final Messages messages = new Messages();

	private final HikariDataSource pool = this.rig.own(new HikariDataSource());

	@ParameterizedTest
	@ValueSource(strings = { "key", "'; \0é", "~adapter:key" })
	void releaseWakesTheNextInstance(String key) throws SQLException {
		LockExecutor store = start(this.database);
		store.acquire(key, HOLDER, LEASE, WAITING).join();
		waitUntilListening(store, key);
		// A message may fall between two turns of listening.
		eventually().until(() -> {
			store.release(key, WAITER, Duration.ZERO).join();
			store.acquire(key, HOLDER, LEASE, WAITING).join();
			store.acquire(key, WAITER, LEASE, WAITING).join();
			store.release(key, HOLDER, Duration.ZERO).join();
			return this.messages.woken.contains(key);
		});
	}

	@Test
	void connectionGoesBackWithoutItsSubscriptionOnceNobodyWaits() throws SQLException {
		LockExecutor store = start(this.database);
		store.acquire("key", HOLDER, LEASE, WAITING).join();
		waitUntilListening(store, "key");
		eventually().until(() -> listeners() == 0 && this.pool.getHikariPoolMXBean().getActiveConnections() == 1);
		for (int i = 0; i < 3; i++) {
			JdbcTemplate lent = new JdbcTemplate(
					new SingleConnectionDataSource(this.rig.own(this.pool.getConnection()), true));
			assertThat(lent.queryForList("SELECT pg_listening_channels()")).isEmpty();
		}
	}

	@Test
	void listeningLeavesThePoolsLastConnectionToTheApplication() throws SQLException {
		Connector connector = new PoolConnector(new Connections(pool(this.database, 2), schema(), "", PATIENCE));
		Future<?> listening = this.rig.async(() -> {
			connector.listen(WAITER.instanceId(), this.messages::wake, () -> true);
			return true;
		});
		eventually().until(() -> listeners() == 1);
		this.rig.own(this.pool.getConnection());
		assertThat(listening).succeedsWithin(PATIENCE);
		AtomicBoolean listenedAgain = new AtomicBoolean();
		connector.listen(WAITER.instanceId(), this.messages::wake, () -> {
			listenedAgain.set(true);
			return false;
		});
		assertThat(listenedAgain).isFalse();
	}

	@Test
	void nothingListensBehindAPooler() throws Exception {
		LockExecutor store = start(SqlServer.behindPgBouncer(this.database, this.rig::own));
		store.acquire("key", HOLDER, LEASE, WAITING).join();
		eventually().during(Duration.ofSeconds(2)).until(() -> {
			store.acquire("key", WAITER, LEASE, WAITING).join();
			return listeners() == 0;
		});
	}

	private void waitUntilListening(LockExecutor store, String key) {
		eventually().until(() -> {
			store.acquire(key, WAITER, LEASE, WAITING).join();
			return listeners() > 0;
		});
	}

	private int listeners() {
		return this.database.jdbc().queryForList("SELECT pid FROM pg_stat_activity WHERE query LIKE 'LISTEN%'").size();
	}

	private LockExecutor start(SqlDatabase through) throws SQLException {
		LockExecutor store = new JdbcStore(pool(through, 4), schema(),
				new Prefixes("lock:", Map.of("~adapter:", "theirs:")), PATIENCE);
		this.rig.<AutoCloseable>own(store.start(WAITER.instanceId(), this.messages)::run);
		return store;
	}

	private DataSource pool(SqlDatabase through, int connections) throws SQLException {
		this.pool.setJdbcUrl(through.url());
		this.pool.setMaximumPoolSize(connections);
		this.pool.getConnection().close();
		return this.pool;
	}

	private static Schema schema() {
		return new Schema(Schema.Part.STORE, TablePrefix.parse(TablePrefix.DEFAULT), Schema.Initialization.ALWAYS);
	}

}
