package dev.distlock.internal.store.jdbc;

import java.sql.Connection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.function.Function;

import com.zaxxer.hikari.HikariDataSource;
import dev.distlock.internal.sql.Dialect;
import dev.distlock.internal.sql.Schema;
import dev.distlock.internal.sql.TablePrefix;
import dev.distlock.spi.LockStore;
import dev.distlock.spi.LockStore.Content;
import dev.distlock.spi.LockStore.Replacement;
import dev.distlock.spi.LockStore.Versioned;
import dev.distlock.support.Rig;
import dev.distlock.support.Slow;
import dev.distlock.support.SqlDatabase;
import dev.distlock.tck.LockStoreContract;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Nested;

/** The published tests on the table of locks, on every database. */
class SqlContractTests {

	@Nested
	class H2 extends Cases {

		H2() {
			super(Dialect.H2);
		}

		/** This server runs on its caller's thread, whose clock a test sets ahead. */
		@Override
		<T> T run(Callable<T> call) throws Exception {
			return this.rig.async(call).get();
		}

	}

	@Slow
	@Nested
	class Postgres extends Cases {

		Postgres() {
			super(Dialect.POSTGRESQL);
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

	abstract static class Cases extends LockStoreContract {

		@AutoClose
		final Rig rig = new Rig();

		private final Schema schema = new Schema(Schema.Part.STORE, TablePrefix.parse(TablePrefix.DEFAULT),
				Schema.Initialization.ALWAYS);

		private final HikariDataSource pool = this.rig.own(new HikariDataSource());

		Cases(Dialect dialect) {
			this.pool.setJdbcUrl(SqlDatabase.create(dialect).url());
		}

		@Override
		protected LockStore newStore() {
			return new PooledRows();
		}

		<T> T run(Callable<T> call) throws Exception {
			return call.call();
		}

		private <T> T onRows(Function<LockRows, T> call) throws Exception {
			return run(() -> {
				try (Connection connection = this.pool.getConnection()) {
					return call.apply(new LockRows(new Statements(this.schema.on(connection, this.pool))));
				}
			});
		}

		/** Gives each call a connection, as the store's connector does. */
		private final class PooledRows implements LockStore {

			@Override
			public Versioned read(String key) throws Exception {
				return onRows((rows) -> rows.read(key));
			}

			@Override
			public boolean insert(String key, String value, long life) throws Exception {
				return onRows((rows) -> rows.insert(key, value, life));
			}

			@Override
			public boolean replace(String key, Object version, Content next) throws Exception {
				return onRows((rows) -> rows.replace(key, version, next));
			}

			@Override
			public boolean delete(String key, Object version) throws Exception {
				return onRows((rows) -> rows.delete(key, version));
			}

			@Override
			public String deleteExpired(String from) throws Exception {
				return onRows((rows) -> rows.deleteExpired(from));
			}

			@Override
			public boolean extendIfEqual(String key, String value, long life) throws Exception {
				return onRows((rows) -> rows.extendIfEqual(key, value, life));
			}

			@Override
			public boolean deleteIfEqual(String key, String value) throws Exception {
				return onRows((rows) -> rows.deleteIfEqual(key, value));
			}

			@Override
			public Map<String, Versioned> readAll(Set<String> keys) throws Exception {
				return onRows((rows) -> rows.readAll(keys));
			}

			@Override
			public Set<String> replaceAll(List<Replacement> replacements) throws Exception {
				return onRows((rows) -> rows.replaceAll(replacements));
			}

		}

	}

}
