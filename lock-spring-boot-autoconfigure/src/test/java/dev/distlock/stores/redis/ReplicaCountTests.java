package dev.distlock.stores.redis;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.stream.IntStream;

import dev.distlock.Lease;
import dev.distlock.LockRequest;
import dev.distlock.LockTemplate;
import dev.distlock.support.FaultTestCase;
import dev.distlock.support.FirstClientOnly;
import dev.distlock.support.Instance;
import dev.distlock.support.RedisServer;
import dev.distlock.support.Relay;
import dev.distlock.support.Rig;
import dev.distlock.support.Slow;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.core.io.ClassPathResource;

import static dev.distlock.support.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;

/** The default, {@code replicas.acks: auto}, on a single address. */
class ReplicaCountTests extends FaultTestCase {

	private final RedisServer master = this.rig.own(new RedisServer("repl-diskless-sync-delay 0"));

	private RedisServer addReplica(int count, String... configuration) {
		RedisServer replica = this.rig.own(new RedisServer(
				Rig.with(List.of(configuration), "replicaof 127.0.0.1 " + this.master.port()).toArray(String[]::new)));
		eventually().until(() -> this.master.confirmingReplicas(count, "probe") == count);
		return replica;
	}

	private static Map<String, Object> health(Instance app) {
		return app.bean(HealthIndicator.class).health().getDetails();
	}

	private static void awaitAcks(Instance app, int count) {
		eventually().pollInterval(Duration.ofMillis(100))
			.untilAsserted(() -> assertThat(health(app)).containsEntry("replicaAcks", count));
	}

	@Test
	void masterWithNoReplicaGetsNoWait() {
		Instance app = start(this.master.settings());
		app.locks().acquire(KEY).close();
		assertThat(this.master.calls("wait")).isZero();
		assertThat(health(app)).containsEntry("replicaMode", "auto")
			.containsEntry("replicaAcks", 0)
			.doesNotContainKey("warning");
	}

	@Test
	@Slow
	void lockNeedsEveryReplicaAndGoesOnWithFewerAfterAWhile() {
		addReplica(1);
		Instance app = start(this.master.settings()).warmedUp();
		RedisServer second = addReplica(2);
		awaitAcks(app, 2);
		Lease lease = app.locks().acquire("earlier");

		second.kill();
		assertUnavailable(app.locks()).withMessageContaining("replicas.acks");
		app.locks().acquire(KEY).close();
		assertThat(health(app)).containsEntry("replicaAcks", 1)
			.hasEntrySatisfying("warning", (text) -> assertThat(text).asString().contains("only 1 of a master's 2"));

		second.start();
		awaitAcks(app, 2);
		assertThat(health(app)).doesNotContainKey("warning");
		lease.close();
	}

	@Test
	@Slow
	@FirstClientOnly
	void replicaThatLoadsItsCopyIsNotWaitedFor() {
		this.master.call((it) -> it.eval("for i = 1, 2000 do redis.call('SET', i, string.rep(math.random(), 50)) end"));
		addReplica(1);
		Instance app = start(this.master.settings()).warmedUp();
		// It follows the master only once it has started, since it answers no PING while
		// it loads.
		this.rig.own(new RedisServer("key-load-delay 30000", "loading-process-events-interval-bytes 1024"))
			.call((it) -> it.replicaof("127.0.0.1", this.master.port()));
		eventually().until(() -> this.master.call((it) -> it.info("replication")).contains("online,offset=0"));
		eventually().during(Duration.ofMillis(2500)).untilAsserted(() -> app.locks().acquire(KEY).close());
		assertThat(health(app)).containsEntry("replicaAcks", 1);
	}

	@Test
	void heartbeatsThatShareAScriptWinNoKeyThatTheReplicaLacks() {
		RedisServer replica = addReplica(1);
		LockTemplate locks = connect(this.master.settings(), "distributed-lock.replicas.timeout=200ms");
		this.master.awaitListeners(1);
		List<String> keys = IntStream.range(0, 20).mapToObj((number) -> "key" + number).toList();
		keys.forEach((key) -> this.master.call((it) -> it.set("lock:" + key, "other:1:1:x")));
		List<CompletableFuture<Lease>> waiters = keys.stream()
			.map((key) -> locks.acquireAsync(LockRequest.of(key).waitTime(Rig.PATIENCE)))
			.toList();
		eventually().until(() -> this.master.calls("hset") > 3L * keys.size());

		replica.freeze();
		keys.forEach((key) -> this.master.call((it) -> it.del("lock:" + key)));
		eventually().during(Duration.ofSeconds(1))
			.failFast(() -> waiters.stream().anyMatch(CompletableFuture::isDone))
			.until(() -> waiters.stream().noneMatch(CompletableFuture::isDone));

		replica.thaw();
		waiters.forEach((waiter) -> waiter.join().close());
	}

	/** A grant that came in a message would not have been confirmed. */
	@Test
	void waiterThatIsNextDoesNotAskForItsGrantInAMessage() throws Exception {
		addReplica(1);
		Lease first = connect(this.master.settings()).acquire(LONG_KEY);
		LockTemplate second = connect(this.master.settings());
		LockTemplate third = connect(this.master.settings());
		this.master.awaitListeners(3);
		Future<Lease> between = this.rig.async(() -> second.acquire(LONG_KEY));
		eventually().until(() -> this.master.queued() == 1);
		Future<Boolean> last = queue(third, this.master);
		Queue<String> messages = this.master.overhear(this.rig);
		this.master.call((it) -> it.configSet("notify-keyspace-events", "K$"));

		first.close();
		Lease held = between.get();
		long heartbeats = this.master.calls("hset");
		eventually().until(() -> this.master.calls("hset") > heartbeats + 1);

		assertThat(messages).anyMatch((message) -> message.contains(":turn next"))
			.filteredOn((message) -> message.endsWith(" set"))
			.containsOnly("__keyspace@0__:lock:key set");
		held.close();
		assertThat(last.get()).isTrue();
	}

	@ParameterizedTest
	@CsvSource({ "+wait,does not tell", "+info,refuses WAIT" })
	void serverThatCannotConfirmStillGrantsAndHealthSaysSo(String granted, String reason) {
		addReplica(1);
		ServerTests.createDocumentedUser(this.master, granted);
		Instance app = start(ServerTests.asDocumentedUser(this.master));
		app.locks().acquire(KEY.waitTime(Duration.ZERO)).close();
		assertThat(health(app)).containsEntry("replicaAcks", 0)
			.hasEntrySatisfying("warning", (text) -> assertThat(text).asString().contains(reason));
	}

	@Test
	@Slow
	void waitThatIsRefusedLaterDoesNotTurnTheProtectionOff() {
		addReplica(1);
		LockTemplate locks = connect(this.master.settings());
		this.master.call((it) -> it.aclSetUser("default", "-wait"));
		long counted = this.master.calls("info");
		eventually().pollInterval(Duration.ofSeconds(1)).until(() -> this.master.calls("info") > counted + 5);
		assertUnavailable(locks).withMessageContaining("NOPERM");
	}

	@Test
	@FirstClientOnly
	void infoThatIsRefusedLaterDoesNotTurnTheProtectionOff() {
		addReplica(1);
		Instance app = start(this.master.settings()).warmedUp();
		this.master.call((it) -> it.aclSetUser("default", "-info"));
		eventually().pollInterval(Duration.ofMillis(100)).until(() -> health(app).containsKey("warning"));
		assertThat(health(app)).containsEntry("replicaAcks", 1);
	}

	/** A busy Redis prints this a few times in a thousand. */
	@Test
	@FirstClientOnly
	void replicaWhoseLagIsNegativeCounts() throws IOException {
		String script = new ClassPathResource("dev/distlock/internal/store/redis/replicas.lua")
			.getContentAsString(StandardCharsets.UTF_8);
		String info = "run_id:m connected_slaves:1 slave0:state=online,offset=7,lag=-1 master_repl_offset:7 ";
		assertThat(this.master.<Object>call((it) -> it
			.eval("local redis = { pcall = function() return ARGV[3] end }\n" + script, 1, "key", "m", "1", info)))
			.isEqualTo("master m 1 1 -1");
	}

	@Test
	@FirstClientOnly
	@SuppressWarnings("LockNotBeforeTry")
	@Slow
	void handOverAndDowngradeOutwaitAReplicaThatDies() throws Exception {
		RedisServer replica = addReplica(1);
		LockTemplate locks = connect(this.master.settings());
		Lease lease = locks.acquire("handed");
		ReadWriteLock lock = locks.asReadWriteLock(KEY);
		lock.writeLock().lock();
		lock.readLock().lock();

		replica.kill();
		Future<String> text = this.rig.async(() -> lease.handOver(Duration.ofMinutes(1)));
		lock.writeLock().unlock();

		locks.acquireAsync(KEY.shared()).get().close();
		lock.readLock().unlock();
		locks.resume(text.get()).close();
	}

	/** With a WAIT each, renewals would fall behind, and leases run out. */
	@Test
	void writesShareTheirWaitForASlowReplica() {
		Relay slow = this.rig.own(new Relay(this.master.port()));
		this.rig.own(new RedisServer("replicaof 127.0.0.1 " + slow.port()));
		eventually().until(() -> this.master.confirmingReplicas(1, "probe") == 1);
		LockTemplate locks = connect(this.master.settings(), "distributed-lock.command-timeout=30s",
				"distributed-lock.replicas.timeout=10s");
		slow.delay(Duration.ofMillis(200), Duration.ZERO);
		long before = this.master.calls("wait");
		List<CompletableFuture<Lease>> calls = IntStream.range(0, 200)
			.mapToObj((number) -> locks.acquireAsync(LockRequest.of("key" + number).waitTime(Rig.PATIENCE)))
			.toList();
		calls.stream().map(CompletableFuture::join).toList().forEach(Lease::close);
		assertThat(this.master.calls("wait") - before).isLessThan(50);
	}

	@Test
	@FirstClientOnly
	void waitsForAFrozenReplicaLeaveJedisPoolToTheApplication() {
		RedisServer replica = addReplica(1);
		LockTemplate locks = connect(this.master.settings(), "spring.data.redis.client-type=jedis",
				"distributed-lock.replicas.acks=1");
		replica.freeze();
		List<CompletableFuture<Lease>> calls = IntStream.range(0, 20)
			.mapToObj((number) -> locks.acquireAsync(LockRequest.of("key" + number).waitTime(Duration.ZERO)))
			.toList();
		eventually().failFast(() -> this.master.blocked() > 1)
			.until(() -> calls.stream().allMatch(CompletableFuture::isCompletedExceptionally));
	}

	@ParameterizedTest
	@FirstClientOnly
	@CsvSource({ "' AUTO ',auto,1", "0,fixed,0", "' 1',fixed,1" })
	void healthShowsTheMode(String typed, String mode, int acks) {
		addReplica(1);
		Instance app = start(this.master.settings(), "distributed-lock.replicas.acks=" + typed,
				"distributed-lock.command-timeout=1s")
			.warmedUp();
		assertThat(health(app)).containsEntry("replicaMode", mode).containsEntry("replicaAcks", acks);
	}

}
