package dev.distlock.stores.redis;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import java.util.stream.Stream;

import dev.distlock.Lease;
import dev.distlock.LockRequest;
import dev.distlock.LockTemplate;
import dev.distlock.LockUnavailableException;
import dev.distlock.support.Docs;
import dev.distlock.support.FaultTestCase;
import dev.distlock.support.FirstClientOnly;
import dev.distlock.support.Instance;
import dev.distlock.support.RedisServer;
import dev.distlock.support.Rig;
import dev.distlock.support.Topology;
import org.assertj.core.util.Throwables;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import redis.clients.jedis.resps.Slowlog;

import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.data.redis.core.RedisOperations;
import org.springframework.data.redis.core.SessionCallback;
import org.springframework.data.redis.core.StringRedisTemplate;

import static dev.distlock.support.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

/** Servers that are locked down or full, and applications that use them in other ways. */
@ExtendWith(OutputCaptureExtension.class)
class ServerTests extends FaultTestCase {

	private final RedisServer redis = this.rig.own(new RedisServer());

	static void createDocumentedUser(RedisServer server, String... more) {
		List<String> words = List.of(Docs.blocks("redis.md", "redis").get(0).split(" "));
		server.call((it) -> it.aclSetUser(words.get(2),
				Rig.with(words.subList(3, words.size()), more).toArray(String[]::new)));
	}

	static List<String> asDocumentedUser(Topology topology) {
		return Rig.with(topology.settings(), "spring.data.redis.username=locks", "spring.data.redis.password=secret");
	}

	@Test
	void smallestDocumentedAclIsEnoughByPolling() throws Exception {
		createDocumentedUser(this.redis, "resetchannels");
		useEverything(this.redis, asDocumentedUser(this.redis));
		assertThat(this.redis.calls("publish")).isZero();
	}

	@Test
	void documentedAdditionsAllowWakeUpsAndAnotherDatabase() {
		createDocumentedUser(this.redis, "resetchannels", "&lock:~wake:*", "+subscribe", "+unsubscribe", "+publish",
				"+select");
		connect(asDocumentedUser(this.redis), "spring.data.redis.database=2").executeWithoutResult(KEY,
				(lease) -> assertThat(this.redis.<String>call((it) -> {
					it.select(2);
					return it.get("lock:key");
				})).isNotNull());
		this.redis.awaitListeners(1);
	}

	@Test
	void serverWithoutPubSubWaitOrInfoIsEnough() throws Exception {
		RedisServer proxy = this.rig.own(new RedisServer(Stream.of("SUBSCRIBE", "PUBLISH", "WAIT", "INFO")
			.map((command) -> "rename-command " + command + " \"\"")
			.toArray(String[]::new)));
		useEverything(proxy, proxy.settings());
	}

	@Test
	void serverWithoutWaitIsNamedAsTheCauseWhenAcksAreDemanded() {
		RedisServer proxy = this.rig.own(new RedisServer("rename-command WAIT \"\""));
		assertUnavailable(start(proxy.settings(), "distributed-lock.replicas.acks=1").locks())
			.withMessageContaining("remove distributed-lock.replicas.acks")
			.withMessageNotContaining("password");
	}

	/** Redis 6.0 answers any option of ZADD that compares scores with a syntax error. */
	@Test
	@FirstClientOnly
	void readersNeedNothingNewerThanRedis60() {
		LockTemplate locks = connect(this.redis.settings());
		this.redis.call((it) -> it.configSet("slowlog-log-slower-than", "0"));
		locks.acquire(KEY.shared()).close();

		assertThat(this.redis.<List<Slowlog>>call((it) -> it.slowlogGet(128))).map(Slowlog::getArgs)
			.filteredOn((words) -> words.get(0).equals("ZADD"))
			.isNotEmpty()
			.allSatisfy((words) -> assertThat(words).doesNotContain("GT", "LT"));
	}

	private void useEverything(RedisServer server, List<String> settings) throws Exception {
		LockTemplate other = connect(settings);
		Lease holder = connect(settings).acquire(KEY.fenced().leaseTime(Duration.ofSeconds(1)));
		Future<Boolean> waiter = queue(other, server);
		assertHolds(holder, Duration.ofMillis(1200));
		holder.close();
		assertThat(waiter.get()).isTrue();
	}

	@ParameterizedTest
	@ValueSource(strings = { "-@scripting", "-del", "-pexpire", "-hvals" })
	void noLockIsTakenThatCouldNotBeReleased(String denial) {
		createDocumentedUser(this.redis, denial);
		LockTemplate locks = start(asDocumentedUser(this.redis)).locks();
		assertThatExceptionOfType(LockUnavailableException.class)
			.isThrownBy(() -> locks.acquire(KEY.waitTime(Duration.ofDays(1))))
			.withMessageContaining("may run scripts");
		assertThat(this.redis.calls("set")).isZero();
	}

	@Test
	void wrongPasswordEndsAnyWaitNamingTheCauseButNotThePassword(CapturedOutput output) {
		createDocumentedUser(this.redis);
		LockTemplate locks = start(asDocumentedUser(this.redis), "spring.data.redis.password=hunter2").locks();
		assertThatExceptionOfType(LockUnavailableException.class)
			.isThrownBy(() -> locks.acquire(KEY.waitTime(Duration.ofDays(1))))
			.withMessageContaining("WRONGPASS")
			.satisfies((ex) -> assertThat(Throwables.getStackTrace(ex) + output).doesNotContain("hunter2"));
	}

	@Test
	void applicationsMultiAndPipelineDoNotCaptureLockCommands() {
		Instance instance = start(this.redis.settings());
		Runnable lock = () -> {
			instance.locks()
				.executeWithoutResult(KEY, (lease) -> assertThat(this.redis.keys("*")).containsExactly("lock:key"));
			assertThat(this.redis.keys("*")).isEmpty();
		};
		StringRedisTemplate template = instance.bean(StringRedisTemplate.class);
		template.execute(session((redis) -> {
			redis.multi();
			lock.run();
			redis.discard();
		}));
		template.executePipelined(session((redis) -> lock.run()));
	}

	private static SessionCallback<Object> session(Consumer<RedisOperations<?, ?>> work) {
		return new SessionCallback<>() {
			@Override
			public <K, V> Object execute(RedisOperations<K, V> redis) {
				work.accept(redis);
				return null;
			}
		};
	}

	@Test
	void fullRedisGrantsNothingButStillRenewsAndReleases() {
		LockTemplate locks = connect(this.redis.settings());
		try (Lease lease = locks.acquire(LockRequest.of("held").leaseTime(Duration.ofSeconds(1)))) {
			this.redis.call((it) -> it.configSet("maxmemory", "1"));
			assertUnavailable(locks).withMessageContaining("OOM");
			assertHolds(lease, Duration.ofMillis(1200));
		}
		assertThat(this.redis.keys("*")).isEmpty();
	}

	@Test
	void evictingPolicyIsWarnedOfAtStartUp(CapturedOutput output) {
		connect(this.redis.settings());
		assertThat(output).doesNotContain("maxmemory-policy");
		this.redis.call((it) -> it.configSet("maxmemory-policy", "volatile-lru"));
		start(this.redis.settings());
		eventually().untilAsserted(() -> assertThat(output).contains("maxmemory-policy volatile-lru"));
	}

	@Test
	void refusedTimeEndsAnyWaitInRedissWords() {
		// No script may call SAVE.
		RedisServer hosted = this.rig.own(new RedisServer("rename-command TIME \"\"", "rename-command SAVE TIME"));
		LockTemplate locks = start(hosted.settings()).locks();
		assertThatExceptionOfType(LockUnavailableException.class)
			.isThrownBy(() -> locks.acquire(KEY.waitTime(Duration.ofSeconds(5))))
			.withMessageContainingAll("not allowed from script", "+time");
	}

}
