package dev.distlock.migration;

import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

import dev.distlock.support.Docs;
import dev.distlock.support.Instance;
import dev.distlock.support.RedisServer;
import dev.distlock.support.Rig;
import net.javacrumbs.shedlock.core.ClockProvider;
import net.javacrumbs.shedlock.core.LockConfiguration;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.TestInstance;
import redis.clients.jedis.Jedis;

import static org.assertj.core.api.Assertions.assertThat;

/** One Redis for a class, shared by the old and the new version of an application. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class MigrationTestCase {

	@AutoClose
	final Rig rig = new Rig();

	final RedisServer redis = this.rig.own(new RedisServer());

	final Turns turns = new Turns(this.rig, this.redis);

	/**
	 * Returns the YAML of that section of the page. No caller waits, unless it asks to.
	 */
	static List<String> page(String heading, String... more) {
		return Rig.with(Rig.with(Docs.settings("migrating.md", "## " + heading), "distributed-lock.wait-time=0"), more);
	}

	Instance start(List<String> settings, Class<?>... beans) {
		return this.rig.own(new Instance(Docs.on(this.redis, settings), (context) -> {
			context.getBeanFactory().registerSingleton("turns", this.turns);
			Stream.of(beans).forEach(context::register);
		})).warmedUp();
	}

	@AfterEach
	void emptyRedis() {
		this.redis.call(Jedis::flushAll);
	}

	void assertLocks(Runnable side, String key) {
		this.turns.during(side, () -> assertThat(this.redis.keys("*")).contains(key));
	}

	static LockConfiguration job(String name, Duration atMost) {
		return new LockConfiguration(ClockProvider.now(), name, atMost, Duration.ZERO);
	}

}
