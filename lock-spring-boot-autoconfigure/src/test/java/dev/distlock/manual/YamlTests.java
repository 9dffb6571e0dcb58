package dev.distlock.manual;

import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import dev.distlock.internal.sql.Dialect;
import dev.distlock.support.Cluster;
import dev.distlock.support.Docs;
import dev.distlock.support.Instance;
import dev.distlock.support.RedisServer;
import dev.distlock.support.RedlockNodes;
import dev.distlock.support.Rig;
import dev.distlock.support.Sentinels;
import dev.distlock.support.Slow;
import dev.distlock.support.SqlDatabase;
import dev.distlock.support.Topology;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import redis.clients.jedis.Jedis;

import org.springframework.boot.actuate.autoconfigure.endpoint.web.WebEndpointProperties;
import org.springframework.boot.context.properties.bind.BindHandler;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.bind.handler.NoUnboundElementsBindHandler;
import org.springframework.boot.context.properties.source.MapConfigurationPropertySource;
import org.springframework.boot.data.redis.autoconfigure.DataRedisProperties;
import org.springframework.boot.jdbc.autoconfigure.DataSourceProperties;

import static org.assertj.core.api.Assertions.assertThat;

/** The manual's YAML, with this test's servers in place of the hosts that it names. */
class YamlTests {

	@AutoClose
	private final Rig rig = new Rig();

	@Test
	void everyExampleHasOnlySettingsThatExist() throws Exception {
		Map<String, Class<?>> types = Map.of("distributed-lock",
				Class.forName("dev.distlock.internal.autoconfigure.DistributedLockProperties"), "spring.data.redis",
				DataRedisProperties.class, "spring.datasource", DataSourceSettings.class, "management.endpoints.web",
				WebEndpointProperties.class);
		List<String> examples = Docs.pages().stream().flatMap((page) -> Docs.blocks(page, "yaml").stream()).toList();
		assertThat(examples).isNotEmpty().allSatisfy((yaml) -> {
			Map<String, String> settings = Docs.properties(yaml);
			assertThat(settings.keySet()).allMatch((name) -> types.keySet().stream().anyMatch(name::startsWith));
			Binder binder = new Binder(new MapConfigurationPropertySource(settings));
			types.forEach((prefix, type) -> binder.bind(prefix, Bindable.of(type),
					new NoUnboundElementsBindHandler(BindHandler.DEFAULT)));
		});
	}

	@Test
	void standalone() {
		RedisServer redis = this.rig.own(new RedisServer());
		redis.call((it) -> it.aclSetUser("shop", "on", ">secret", "~*", "&*", "+@all"));
		assertLocks(redis, Rig.with(Docs.settings("redis.md", "## Standalone"), "REDIS_PASSWORD=secret"), 1);
		assertThat(redis.<String>call(Jedis::clientList)).contains("user=shop");
	}

	@Test
	void guardedServiceOnTheSqlStore() throws Exception {
		SqlDatabase database = SqlDatabase.create(Dialect.H2);
		database.jdbc()
			.execute("CREATE TABLE account (id INT PRIMARY KEY, balance INT); INSERT INTO account VALUES (1, 0)");
		Instance shop = this.rig.start(Rig.with(Docs.settings("stores.md", "## A SQL database"),
				"spring.datasource.url=" + database.url(), "distributed-lock.wait-time=40s"), SqlDatabase.Beans.class,
				GuardedAccountService.class);
		this.rig.inParallel(8, (number) -> shop.bean(GuardedAccountService.class).deposit(1, 5));
		assertThat(database.jdbc().queryForObject("SELECT balance FROM account", Integer.class)).isEqualTo(40);
	}

	@Test
	void separatePool() {
		SqlDatabase main = SqlDatabase.create(Dialect.H2);
		SqlDatabase separate = SqlDatabase.create(Dialect.H2);
		Instance shop = this.rig.start(main.storeSettings("lock-pool.jdbc-url=" + separate.url()),
				SqlDatabase.Beans.class, LockPoolConfiguration.class);
		shop.locks()
			.executeWithoutResult("order:42",
					(lease) -> assertThat(separate.keys("distlock_lock", "1 = 1")).containsExactly("lock:order:42"));
		assertThat(shop.bean(HikariDataSource.class).getJdbcUrl()).isEqualTo(main.url());
	}

	@Test
	void separateRedis() {
		RedisServer main = this.rig.own(new RedisServer());
		RedisServer separate = this.rig.own(new RedisServer());
		this.rig
			.start(Rig.with(main.settings(), "locks.host=127.0.0.1", "locks.port=" + separate.port()),
					LockRedisConfiguration.class)
			.locks()
			.executeWithoutResult("order:42", (lease) -> {
				assertThat(separate.keys("*")).containsExactly("lock:order:42");
				assertThat(main.keys("*")).isEmpty();
			});
	}

	@Test
	@Slow
	void sentinelWaitsForReplicasUnlessToldOtherwise() {
		Sentinels sentinels = this.rig.own(new Sentinels());
		List<String> settings = Docs.settings("redis.md", "## Sentinel");
		long before = sentinels.calls("wait");
		assertLocks(sentinels, settings, 1);
		long waits = sentinels.calls("wait");
		// The first WAIT only tries whether the server has that command.
		assertThat(waits).isGreaterThan(before + 1);
		assertLocks(sentinels,
				Stream.concat(settings.stream(), Docs.settings("redis.md", "### A fixed number").stream()).toList(), 1);
		assertThat(sentinels.calls("wait")).isEqualTo(waits);
	}

	@Test
	@Slow
	void cluster() {
		assertLocks(this.rig.own(new Cluster(false)), Docs.settings("redis.md", "## Cluster"), 1);
	}

	@Test
	@Slow
	void redlock() {
		assertLocks(this.rig.own(new RedlockNodes()), Docs.settings("redis.md", "## Redlock"), 3);
	}

	private void assertLocks(Topology servers, List<String> settings, int leastCopies) {
		this.rig.start(Docs.on(servers, settings))
			.warmedUp()
			.locks()
			.executeWithoutResult("order:42",
					(lease) -> assertThat(servers.onMasters((it) -> it.exists("lock:order:42")))
						.filteredOn(Boolean::booleanValue)
						.hasSizeGreaterThanOrEqualTo(leastCopies));
	}

	/** Spring Boot binds the pool's settings to a bean of their own. */
	public static class DataSourceSettings extends DataSourceProperties {

		private final HikariConfig hikari = new HikariConfig();

		public HikariConfig getHikari() {
			return this.hikari;
		}

	}

}
