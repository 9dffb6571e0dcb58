package dev.distlock.stores.redis;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;

import dev.distlock.Lease;
import dev.distlock.LockAdmin;
import dev.distlock.LockTemplate;
import dev.distlock.support.Cluster;
import dev.distlock.support.FaultTestCase;
import dev.distlock.support.FirstClientOnly;
import dev.distlock.support.Instance;
import dev.distlock.support.RedisServer;
import dev.distlock.support.RedlockNodes;
import dev.distlock.support.Rig;
import dev.distlock.support.Topology;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.args.ClientPauseMode;
import redis.clients.jedis.params.ClientKillParams;

import org.springframework.beans.BeanWrapperImpl;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.Lifecycle;
import org.springframework.data.redis.connection.RedisClusterConfiguration;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.jedis.JedisConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

import static dev.distlock.support.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;

/** Factories that start late, restart, change their password or time out early. */
class FactoryTests extends FaultTestCase {

	@Test
	@FirstClientOnly
	@ExtendWith(OutputCaptureExtension.class)
	void stopClosesNoConnectionTwice(CapturedOutput output) {
		Instance app = start(this.rig.own(new RedisServer()).settings());
		for (int i = 0; i < 10; i++) {
			((Lifecycle) app.warmedUp().context()).stop();
			((Lifecycle) app.context()).start();
		}
		assertThat(output).doesNotContain("already closed");
	}

	@Test
	void handDeclaredClusterFactoryMayStartLateRestartAndChangeItsPassword() {
		Cluster cluster = this.rig.own(new Cluster(false));
		cluster.nodes().forEach((node) -> ServerTests.createDocumentedUser(node, "+@all", "allkeys", "allchannels"));
		RedisClusterConfiguration nodes = new RedisClusterConfiguration(
				List.of("127.0.0.1:" + cluster.nodes().get(0).port()));
		nodes.setUsername("locks");
		nodes.setPassword("secret");
		RedisConnectionFactory factory = CLIENT.equals("jedis") ? new JedisConnectionFactory(nodes)
				: new LettuceConnectionFactory(nodes);
		new BeanWrapperImpl(factory).setPropertyValue("earlyStartup", false);
		Instance app = this.rig.own(new Instance(List.of(),
				(context) -> context.registerBean(RedisConnectionFactory.class, () -> factory)));
		try (Beside beside = new Beside(app)) {
			((Lifecycle) app.context()).stop();
			((Lifecycle) app.context()).start();
			beside.awaitRounds();
			((Lifecycle) factory).stop();
			for (RedisServer node : cluster.nodes()) {
				node.call((it) -> it.aclSetUser("locks", "resetpass", ">rotated"));
				node.call((it) -> it.clientKill(new ClientKillParams().user("locks")));
			}
			nodes.setPassword("rotated");
			if (factory instanceof JedisConnectionFactory jedis) {
				// Only here does it read the password.
				jedis.afterPropertiesSet();
			}
			((Lifecycle) factory).start();
			beside.awaitRounds();
		}
	}

	@Test
	void wakeUpsComeAgainAfterTheFactoryHasRestarted() throws Exception {
		RedisServer redis = this.rig.own(new RedisServer());
		Instance app = start(redis.settings());
		try (Beside beside = new Beside(app)) {
			redis.awaitListeners(1);
			Lifecycle factory = (Lifecycle) app.bean(RedisConnectionFactory.class);
			factory.stop();
			factory.start();
			beside.awaitRounds();
			redis.awaitListeners(1);
		}
	}

	@Test
	@FirstClientOnly
	void hostMayBeAReplicaWhenLettuceReadsFromReplicas() {
		RedisServer master = this.rig.own(new RedisServer("repl-diskless-sync-delay 0"));
		RedisServer replica = this.rig.own(new RedisServer("replicaof 127.0.0.1 " + master.port()));
		eventually().until(() -> replica.call(Jedis::info).contains("master_link_status:up"));
		Instance app = this.rig.start(replica, "spring.data.redis.lettuce.read-from=replica-preferred");
		new Beside(app).close();
		app.locks().executeWithoutResult(KEY, (lease) -> assertThat(master.keys("*")).contains("lock:key"));
	}

	@Test
	void applicationsShorterTimeoutDoesNotCutOursShort() {
		RedisServer redis = this.rig.own(new RedisServer());
		LockTemplate locks = connect(redis.settings(), "spring.data.redis.timeout=200ms",
				"distributed-lock.command-timeout=30s");
		redis.call((it) -> it.clientPause(1000, ClientPauseMode.WRITE));
		locks.acquire(KEY.waitTime(Duration.ZERO)).close();
	}

	@ParameterizedTest
	@ValueSource(booleans = { false, true })
	void stopClosesEverySocketAndARestartHasANewId(boolean redlock) {
		Topology redis = this.rig.own(redlock ? new RedlockNodes() : new RedisServer());
		int ours = redis.onMasters(Jedis::ping).size();
		Instance app = start(redis.settings());
		for (int restart = 0; restart < 3; restart++) {
			String before = instanceId(app);
			((Lifecycle) app.context()).stop();
			eventually().until(() -> redis.connections() == ours);
			((Lifecycle) app.context()).start();
			assertThat(instanceId(app)).isNotEqualTo(before);
		}
	}

	private static String instanceId(Instance app) {
		return app.locks()
			.execute(KEY,
					(lease) -> app.bean(LockAdmin.class).heldHere().get(0).token().replaceAll(".*:(\\w{32}):.*", "$1"));
	}

	@Test
	void nothingConnectsBeforeTheFirstUseWhichMayComeBeforeTheStart() {
		RedisServer redis = this.rig.own(new RedisServer());
		AtomicReference<Lease> held = new AtomicReference<>();
		Instance app = this.rig.own(new Instance(Rig.with(redis.settings(), "spring.data.redis.client-type=" + CLIENT),
				(context) -> context.registerBean(SmartInitializingSingleton.class, () -> () -> {
					eventually().during(Duration.ofMillis(500))
						.atMost(Duration.ofSeconds(5))
						.until(() -> redis.connections() == 1);
					held.set(context.getBean(LockTemplate.class).acquire(LONG_KEY));
				})));
		redis.awaitListeners(1);
		LockAdmin admin = app.bean(LockAdmin.class);
		admin.forceRelease("key", admin.heldHere().get(0).token());
		eventually().until(() -> !held.get().isHeld());
	}

}
