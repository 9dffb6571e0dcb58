package dev.distlock.jobs;

import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

import dev.distlock.DistributedLock;
import dev.distlock.JobStatus;
import dev.distlock.JobStatus.Outcome;
import dev.distlock.internal.sql.Dialect;
import dev.distlock.support.Docs;
import dev.distlock.support.Instance;
import dev.distlock.support.MongoBeans;
import dev.distlock.support.MongoServers;
import dev.distlock.support.RedisServer;
import dev.distlock.support.RedlockNodes;
import dev.distlock.support.Relay;
import dev.distlock.support.Rig;
import dev.distlock.support.Slow;
import dev.distlock.support.SqlDatabase;
import org.junit.jupiter.api.Test;
import redis.clients.jedis.Jedis;

import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.scheduling.annotation.Scheduled;

import static dev.distlock.support.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;

/** Jobs on real stores. What each store does with a record is in its contract. */
class JobStoreTests extends JobTestCase {

	private static final String OFTEN = "period=50ms";

	@Test
	void eachTickRunsOnceOnRedlock() {
		assertEachTickRunsOnce(this.rig.own(new RedlockNodes()).settings());
	}

	@Test
	void eachTickRunsOnceOnPostgres() {
		assertEachTickRunsOnce(SqlDatabase.create(Dialect.POSTGRESQL).storeSettings(), SqlDatabase.Beans.class);
	}

	@Test
	@Slow
	void eachTickRunsOnceOnMongoDb() {
		assertEachTickRunsOnce(MongoBeans.settings(this.rig.own(MongoServers.standalone()).newDatabase()),
				MongoBeans.class);
	}

	@Test
	void smallestAclIsEnough() {
		RedisServer redis = this.rig.own(new RedisServer());
		String[] rules = Docs.blocks("redis.md", "redis").get(0).strip().split(" ", -1);
		redis.call((it) -> it.aclSetUser(rules[2], Arrays.copyOfRange(rules, 3, rules.length)));
		assertEachTickRunsOnce(
				Rig.with(redis.settings(), "spring.data.redis.username=locks", "spring.data.redis.password=secret"));
	}

	private void assertEachTickRunsOnce(List<String> store, Class<?>... beans) {
		Class<?>[] all = Stream.concat(Stream.of(beans), Stream.of(TickTests.AtARate.class)).toArray(Class<?>[]::new);
		start(Rig.with(store, OFTEN), all);
		Instance second = start(Rig.with(store, OFTEN), all);
		this.diary.awaitRuns(this.diary.runs.size() + 8);
		assertThat(this.diary.ticks()).doesNotHaveDuplicates();
		assertThat(job(second).lastSuccess()).isNotNull();
	}

	@Test
	void claimAndEndWhoseRepliesAreLostAreSentAgain() {
		RedisServer redis = this.rig.own(new RedisServer());
		Relay network = this.rig.own(new Relay(redis.port()));
		network.dropReplyTo(" RUNNING");
		Instance app = start(network.settings(), TickTests.Hourly.class);
		this.diary.awaitRuns(1);
		assertThat(network.hasDropped()).isTrue();

		network.cut();
		this.diary.resumed.complete(true);
		eventually().until(() -> app.holding() == 1);
		network.heal();
		awaitOutcome(start(redis.settings()), Outcome.SUCCEEDED);
		assertThat(this.diary.runs).hasSize(1);
	}

	@Test
	void runWhoseReleaseFindsTheLockGoneIsNeverASuccess() {
		RedisServer redis = this.rig.own(new RedisServer());
		Instance app = start(redis.settings(), LosesItsKey.class);
		this.diary.awaitRuns(30);
		assertThat(job(app).lastSuccess()).isNull();
	}

	@Test
	void instanceRepeatsNoTickWhenTheRecordIsLost() {
		RedisServer redis = this.rig.own(new RedisServer());
		Instance app = start(Rig.with(redis.settings(), "period=1h"), TickTests.AtARate.class);
		awaitOutcome(app, Outcome.SUCCEEDED);
		app.awaitIdle();
		redis.call(Jedis::flushAll);
		ConfigurableApplicationContext context = (ConfigurableApplicationContext) app.context();
		context.stop();
		context.start();
		assertThat(job(app).lastRun()).isNull();
		assertRunsStayAt(1);
	}

	/**
	 * The values are worked out from docs/maintainers/stored-formats.md, and every
	 * release must keep them.
	 */
	@Test
	void recordIsStoredAsDocumented() {
		RedisServer redis = this.rig.own(new RedisServer());
		JobStatus.Run run = awaitOutcome(start(Rig.with(redis.settings(), "period=1h"), TickTests.AtARate.class),
				Outcome.SUCCEEDED)
			.lastRun();
		String hash = redis.call((it) -> it.keys("lock:~r{*}jobs").iterator().next());
		Map<String, String> records = redis.call((it) -> it.hgetAll(hash));
		assertThat(records).containsOnlyKeys("e429eb41d8017e7d18263b5eca120e98");
		List<String> words = Stream.of(records.values().iterator().next().split(" ", -1))
			.map((word) -> URLDecoder.decode(word, StandardCharsets.UTF_8))
			.toList();
		assertThat(words.get(11)).matches("instance-0:[0-9a-f]{32}:\\d+:x");
		assertThat(words).map(Object::toString)
			.containsExactly(words.get(0), String.valueOf(run.tick().toEpochMilli() * 1000 + 1), "job", "job",
					"dev.distlock.jobs.TickTests$AtARate.run", "fixedRate PT1H", run.tick().toString(),
					run.end().toString(), "true", "", run.tick().toString(), words.get(11), run.start().toString(),
					run.end().toString(), "SUCCEEDED");
		assertThat(Duration.ofMillis(redis.call((it) -> it.pttl(hash)))).isBetween(Duration.ofDays(30).plusHours(2),
				Duration.ofDays(31));
	}

	static class LosesItsKey extends Work {

		@Autowired
		StringRedisTemplate redis;

		@Scheduled(fixedDelay = 1)
		@DistributedLock(name = "job")
		void run() {
			note();
			this.redis.delete("lock:job");
		}

	}

}
