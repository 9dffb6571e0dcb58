package dev.distlock.stores.custom;

import com.zaxxer.hikari.HikariDataSource;
import dev.distlock.spi.LockStore;
import dev.distlock.support.Slow;
import dev.distlock.tck.LockStoreContract;
import org.junit.jupiter.api.AutoClose;

import org.springframework.jdbc.core.simple.JdbcClient;

@Slow
class PostgresLockStoreTests extends LockStoreContract {

	@AutoClose
	private final HikariDataSource pool = TestDatabase.newPool();

	@Override
	protected LockStore newStore() {
		return new PostgresLockStore(JdbcClient.create(this.pool));
	}

}
