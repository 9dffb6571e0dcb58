package dev.distlock.stores.custom;

import java.util.Set;
import java.util.stream.Collectors;

import dev.distlock.internal.sql.Sql;
import dev.distlock.stores.LockContract;
import dev.distlock.stores.SharedLockContract;
import dev.distlock.support.Instance;
import dev.distlock.support.Slow;
import dev.distlock.support.SqlDatabase;

import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.JdbcClientAutoConfiguration;

/** An application's locks on the manual's store, which has no optional method. */
@Slow
class OwnStoreTests extends LockContract implements SharedLockContract {

	private final SqlDatabase database = TestDatabase.create();

	@Override
	public Instance newInstance(String... settings) {
		return new Instance(this.database.settings(settings),
				(context) -> context.register(SqlDatabase.Beans.class, Client.class, PostgresLockStore.class));
	}

	@Override
	protected Set<String> storedKeys() {
		return this.database.jdbc()
			.query("SELECT key FROM lock_record", (row, number) -> Sql.text(row, "key"))
			.stream()
			.filter((key) -> !key.matches("lock:~[a-z].*"))
			.collect(Collectors.toSet());
	}

	@Override
	protected void delete(String key) {
		this.database.jdbc().update("DELETE FROM lock_record WHERE key = ?", (Object) Sql.bytes("lock:" + key));
	}

	@ImportAutoConfiguration(JdbcClientAutoConfiguration.class)
	static class Client {

	}

}
