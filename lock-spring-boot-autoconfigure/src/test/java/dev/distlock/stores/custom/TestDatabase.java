package dev.distlock.stores.custom;

import com.zaxxer.hikari.HikariDataSource;
import dev.distlock.internal.sql.Dialect;
import dev.distlock.support.Docs;
import dev.distlock.support.SqlDatabase;

/** A PostgreSQL database with the manual's table. */
final class TestDatabase {

	private TestDatabase() {
	}

	static SqlDatabase create() {
		SqlDatabase database = SqlDatabase.create(Dialect.POSTGRESQL);
		database.jdbc().execute(Docs.blocks("maintainers/writing-a-store.md", "sql").get(0));
		return database;
	}

	static HikariDataSource newPool() {
		HikariDataSource pool = new HikariDataSource();
		pool.setJdbcUrl(create().url());
		return pool;
	}

}
