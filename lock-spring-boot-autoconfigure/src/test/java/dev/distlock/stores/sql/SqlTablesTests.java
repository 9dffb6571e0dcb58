package dev.distlock.stores.sql;

import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.UUID;

import javax.sql.DataSource;

import com.zaxxer.hikari.HikariDataSource;
import dev.distlock.Lease;
import dev.distlock.LockRequest;
import dev.distlock.internal.sql.Dialect;
import dev.distlock.support.Instance;
import dev.distlock.support.Rig;
import dev.distlock.support.Slow;
import dev.distlock.support.SqlDatabase;
import dev.distlock.support.SqlServer.Product;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import org.springframework.core.env.MapPropertySource;
import org.springframework.core.io.ClassPathResource;
import org.springframework.jdbc.core.ConnectionCallback;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.init.ScriptUtils;
import org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource;
import org.springframework.transaction.support.TransactionTemplate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatException;

/** Which tables the SQL store and the guard use. */
class SqlTablesTests {

	private static final LockRequest KEY = LockRequest.of("key").waitTime(Duration.ZERO).guardCommit().fenced();

	private static final String PREFIX = "distributed-lock.jdbc.table-prefix=";

	abstract static class Contract {

		@AutoClose
		final Rig rig = new Rig();

		final SqlDatabase database;

		/** On MySQL, schemas belong to the server that all tests share. */
		final String other = "s" + UUID.randomUUID().toString().replace("-", "");

		private final String product;

		Contract(SqlDatabase database, String product) {
			this.database = database;
			this.product = product;
			database.jdbc().execute("CREATE SCHEMA " + this.other);
		}

		/** As an application does for a tenant. */
		abstract void switchToOther(Connection connection) throws SQLException;

		/** Returns each way to make the other schema the pool's default. */
		abstract List<String> waysToConfigureOther();

		@Test
		void tenantThatWasLeftOnEveryConnectionOfOneInstanceChangesNothing() throws SQLException {
			createTablesInOther();
			Instance plain = start();
			Instance switched = startAfterATenant();
			plain.locks()
				.executeWithoutResult(KEY,
						(lease) -> assertThat(switched.locks().tryAcquire("key", Duration.ZERO)).isEmpty());
			switched.locks().executeWithoutResult(KEY, (lease) -> assertHeldIn("distlock_"));
		}

		@Test
		void transactionThatSwitchesToATenantIsCheckedAgainstItsClaim() {
			createTablesInOther();
			Instance only = start();
			Boolean committed = only.locks()
				.execute(KEY, (lease) -> only.bean(TransactionTemplate.class)
					.execute((status) -> only.bean(JdbcTemplate.class).execute((Connection connection) -> {
						switchToOther(connection);
						return true;
					})));
			assertThat(committed).isTrue();
		}

		@Test
		void schemaThatThePoolIsConfiguredWithIsUsed() {
			for (String setting : waysToConfigureOther()) {
				try (Instance only = start(setting)) {
					only.locks().executeWithoutResult(KEY, (lease) -> assertHeldIn(this.other + ".distlock_"));
				}
			}
		}

		@Test
		void tablesThatOnlyASwitchedConnectionSeesAreNotCreatedASecondTime() throws SQLException {
			createTablesInOther();
			assertThatException().isThrownBy(this::startAfterATenant)
				.withStackTraceContaining("Name a schema in distributed-lock.jdbc.table-prefix");
			startAfterATenant(PREFIX + this.other + ".distlock_").locks()
				.executeWithoutResult(KEY, (lease) -> assertHeldIn(this.other + ".distlock_"));
		}

		@Test
		void prefixNamesTheTablesWhateverItsSpacesAndCase() {
			start(PREFIX + "app_").locks().executeWithoutResult(KEY, (lease) -> assertHeldIn("app_"));
			String typed = (this.other + ".App_").toUpperCase(Locale.ROOT);
			this.rig.own(new Instance(this.database.storeSettings(), (context) -> {
				context.register(SqlDatabase.Beans.class);
				// Unlike the settings, a map keeps the spaces.
				context.getEnvironment()
					.getPropertySources()
					.addFirst(new MapPropertySource("typed",
							Map.of("distributed-lock.jdbc.table-prefix", " " + typed + "\t")));
			})).locks().executeWithoutResult(KEY, (lease) -> assertHeldIn(this.other + ".app_"));
		}

		@Test
		void schemaInQuotesKeepsItsSpellingAndMustExist() {
			String quoted = "\"My-" + this.other + "\"";
			assertThatException().isThrownBy(() -> start(PREFIX + quoted + ".app_"))
				.withStackTraceContaining("once the schema exists");
			String inSql = this.database.url().matches("jdbc:m.*") ? quoted.replace('"', '`') : quoted;
			this.database.jdbc().execute("CREATE SCHEMA " + inSql);
			start(PREFIX + quoted + ".app_").locks()
				.executeWithoutResult(KEY, (lease) -> assertHeldIn(inSql + ".app_"));
		}

		void assertHeldIn(String prefix) {
			assertThat(this.database.keys(prefix + "lock", "1 = 1")).containsExactly("lock:key");
			assertThat(this.database.keys(prefix + "guard", "1 = 1")).containsExactly("lock:key");
		}

		Instance start(String... settings) {
			return this.rig.start(this.database.storeSettings(settings), SqlDatabase.Beans.class);
		}

		private Instance startAfterATenant(String... settings) throws SQLException {
			HikariDataSource pool = pool(this.database.url());
			try (Connection first = pool.getConnection(); Connection second = pool.getConnection()) {
				switchToOther(first);
				switchToOther(second);
			}
			return startOn(pool, settings);
		}

		HikariDataSource pool(String url) {
			HikariDataSource pool = this.rig.own(new HikariDataSource());
			pool.setJdbcUrl(url);
			pool.setMaximumPoolSize(2);
			return pool;
		}

		Instance startOn(DataSource source, String... settings) {
			return this.rig.own(new Instance(this.database.storeSettings(settings), (context) -> {
				context.registerBean(DataSource.class, () -> source);
				context.register(SqlDatabase.Beans.class);
			}));
		}

		private void createTablesInOther() {
			this.database.jdbc().execute((ConnectionCallback<Boolean>) (connection) -> {
				switchToOther(connection);
				for (String part : List.of("store", "guard")) {
					ScriptUtils.executeSqlScript(connection,
							new ClassPathResource("dev/distlock/schema/" + part + "-" + this.product + ".sql"));
				}
				return true;
			});
		}

	}

	@Nested
	class H2 extends Contract {

		H2() {
			super(SqlDatabase.create(Dialect.H2), "h2");
		}

		@Override
		void switchToOther(Connection connection) throws SQLException {
			connection.setSchema(this.other.toUpperCase(Locale.ROOT));
		}

		@Override
		List<String> waysToConfigureOther() {
			return List.of("spring.datasource.url=" + this.database.url() + ";SCHEMA=" + this.other,
					"spring.datasource.hikari.schema=" + this.other.toUpperCase(Locale.ROOT),
					"spring.datasource.hikari.connection-init-sql=SET SCHEMA " + this.other);
		}

		@Test
		void guardBehindARoutingDataSourceClaimsInEachPoolsOwnSchema() {
			ThreadLocal<String> tenant = new ThreadLocal<>();
			AbstractRoutingDataSource routing = new AbstractRoutingDataSource() {

				@Override
				protected Object determineCurrentLookupKey() {
					return tenant.get();
				}

			};
			routing.setDefaultTargetDataSource(pool(this.database.url()));
			routing.setTargetDataSources(Map.of("other", pool(this.database.url() + ";SCHEMA=" + this.other)));
			Instance only = startOn(routing);
			only.locks().executeWithoutResult(KEY, (lease) -> assertHeldIn("distlock_"));
			tenant.set("other");
			only.locks().executeWithoutResult(KEY, (lease) -> {
				assertThat(this.database.keys("distlock_lock", "1 = 1")).containsExactly("lock:key");
				assertThat(this.database.keys(this.other + ".distlock_guard", "1 = 1")).containsExactly("lock:key");
			});
		}

		@ParameterizedTest
		@ValueSource(strings = { "", "locks.", ".app_", "a.b.c_", "my app_", "my-app_", "1st_", "é_", "\"app_\"",
				"x; DROP TABLE y; --", "\"a\"\"b\".c_", "a23456789_123456789_123456789_123456789_123456789_1" })
		void prefixThatIsNoPlainNameStopsTheStart(String prefix) {
			assertThatException().isThrownBy(() -> start(PREFIX + prefix))
				.withStackTraceContaining("distributed-lock.jdbc.table-prefix is '" + prefix + "'");
		}

	}

	@Slow
	@Nested
	class Postgres extends Contract {

		Postgres() {
			super(SqlDatabase.on(Product.POSTGRESQL), "postgresql");
		}

		@Override
		void switchToOther(Connection connection) throws SQLException {
			connection.setSchema(this.other);
		}

		@Override
		List<String> waysToConfigureOther() {
			this.database.jdbc().execute("CREATE SCHEMA empty");
			return List.of("spring.datasource.url=" + this.database.url() + "&currentSchema=" + this.other,
					"spring.datasource.hikari.schema=" + this.other,
					"spring.datasource.hikari.connection-init-sql=/* two */ SET search_path TO empty, " + this.other,
					"spring.datasource.hikari.connection-init-sql=CREATE TEMP TABLE scratch (id int); SET SCHEMA '"
							+ this.other + "'; COMMIT");
		}

		@Test
		void longestPrefixFitsAName() {
			String longest = "a".repeat(50);
			start(PREFIX + longest).locks().executeWithoutResult(KEY, (lease) -> assertHeldIn(longest));
		}

	}

	abstract static class CatalogContract extends Contract {

		CatalogContract(SqlDatabase database, String product) {
			super(database, product);
		}

		@Override
		void switchToOther(Connection connection) throws SQLException {
			connection.setCatalog(this.other);
		}

		@Override
		List<String> waysToConfigureOther() {
			return List.of("spring.datasource.hikari.catalog=" + this.other,
					"spring.datasource.hikari.connection-init-sql=USE " + this.other);
		}

		@Test
		void urlWithNoDatabaseNeedsASchemaInThePrefix() {
			String url = "spring.datasource.url=" + this.database.url().replaceFirst("/\\w+\\?", "/?");
			assertThatException().isThrownBy(() -> start(url)).withStackTraceContaining("has no default schema");
			assertThat(start(url, PREFIX + this.other + ".distlock_").locks()
				.<Boolean, RuntimeException>execute(KEY, Lease::isHeld)).isTrue();
		}

	}

	@Slow
	@Nested
	class Maria extends CatalogContract {

		Maria() {
			super(SqlDatabase.on(Product.MARIADB), "mariadb");
		}

	}

	@Slow
	@Nested
	class MySql extends CatalogContract {

		MySql() {
			super(SqlDatabase.on(Product.MYSQL), "mysql");
		}

		@Test
		void urlOfASourceAndItsReplicaNamesTheDatabase() {
			String url = this.database.url().replaceFirst("mysql://([^/]+)", "mysql:replication://$1,$1");
			start("spring.datasource.url=" + url).locks()
				.executeWithoutResult(KEY, (lease) -> assertHeldIn("distlock_"));
		}

	}

}
