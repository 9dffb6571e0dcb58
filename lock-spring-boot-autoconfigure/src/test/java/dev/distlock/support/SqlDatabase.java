package dev.distlock.support;

import java.util.List;
import java.util.UUID;

import dev.distlock.internal.sql.Dialect;
import dev.distlock.internal.sql.Sql;

import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.DataSourceTransactionManagerAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.JdbcTemplateAutoConfiguration;
import org.springframework.boot.transaction.autoconfigure.TransactionAutoConfiguration;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/** A database, as an application and as an operator see it. */
public record SqlDatabase(String url) {

	/** Returns an empty one, in memory or on a shared server. */
	public static SqlDatabase create(Dialect dialect) {
		return (dialect == Dialect.H2)
				? new SqlDatabase("jdbc:h2:mem:" + UUID.randomUUID() + ";DB_CLOSE_DELAY=-1;USER=sa")
				: on(SqlServer.Product.valueOf(dialect.name()));
	}

	/** Returns an empty one on a shared server. */
	public static SqlDatabase on(SqlServer.Product product) {
		return SqlServer.shared(product).newDatabase();
	}

	/** Returns it with the name of another driver in its URL. */
	public SqlDatabase through(String driver) {
		return new SqlDatabase(this.url.replaceFirst("jdbc:\\w+", "jdbc:" + driver));
	}

	/** For an instance with {@link Beans}. */
	public List<String> settings(String... more) {
		return Rig.with(List.of("spring.datasource.url=" + this.url, "spring.datasource.hikari.minimum-idle=1",
				"distributed-lock.jdbc.initialize-schema=always"), more);
	}

	/** As {@link #settings}, with the locks in this database. */
	public List<String> storeSettings(String... more) {
		return Rig.with(settings("distributed-lock.store=jdbc"), more);
	}

	/** Returns its address for R2DBC. */
	public String r2dbcUrl() {
		return this.url.replaceFirst("jdbc:h2:mem:([^;]*);.*", "r2dbc:h2:mem://sa@/$1")
			.replaceFirst("jdbc:(\\w+)://(.*)\\?user=(\\w+)", "r2dbc:$1://$3@$2");
	}

	/** It connects anew for each statement. */
	public JdbcTemplate jdbc() {
		return new JdbcTemplate(new DriverManagerDataSource(this.url));
	}

	/** Returns the keys in the store's or the guard's table that meet the condition. */
	public List<String> keys(String table, String condition) {
		return jdbc().query("SELECT lock_key FROM " + table + " WHERE " + condition,
				(row, number) -> Sql.text(row, "lock_key"));
	}

	/** Boot's pool, transaction manager and templates. */
	@ImportAutoConfiguration({ DataSourceAutoConfiguration.class, DataSourceTransactionManagerAutoConfiguration.class,
			JdbcTemplateAutoConfiguration.class, TransactionAutoConfiguration.class })
	public static class Beans {

	}

}
