package dev.distlock.migration;

import java.util.List;
import java.util.UUID;

import dev.distlock.LockAdmin;
import dev.distlock.support.Applications;
import dev.distlock.support.RedisTestBase;
import org.junit.jupiter.api.Test;

import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.integration.leader.DefaultCandidate;
import org.springframework.integration.support.leader.LockRegistryLeaderInitiator;
import org.springframework.integration.support.locks.LockRegistry;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

/** Spring Integration's own leader election, on our registry. */
@SpringBootTest(classes = Applications.Defaults.class, webEnvironment = SpringBootTest.WebEnvironment.NONE)
class RegistryTests extends RedisTestBase {

	@Autowired
	private StringRedisTemplate redis;

	@Value("${spring.data.redis.port}")
	private int port;

	@Test
	void oneCandidateLeadsAndTheOtherFollowsAfterALossOrAShutdown() {
		try (ConfigurableApplicationContext first = start()) {
			await().until(() -> leads(first));
			try (ConfigurableApplicationContext second = start()) {
				await().until(() -> this.redis.keys("flows:~q*").size() == 1);
				assertThat(leads(second)).isFalse();
				LockAdmin admin = second.getBean(LockAdmin.class);
				assertThat(this.redis.opsForValue().get("flows:poller"))
					.isEqualTo(admin.inspect("~lock-registry:poller").holders().get(0).token());

				this.redis.opsForValue().set("flows:poller", "a RedisLockRegistry");
				await().until(() -> !leads(first) && !leads(second));
				this.redis.delete("flows:poller");
				await().until(() -> leads(first) || leads(second));

				boolean firstLeads = leads(first);
				(firstLeads ? first : second).close();
				await().until(() -> leads(firstLeads ? second : first));
			}
		}
		assertThat(this.redis.hasKey("flows:poller")).isFalse();
	}

	private static boolean leads(ConfigurableApplicationContext app) {
		return app.getBean(LockRegistryLeaderInitiator.class).getContext().isLeader();
	}

	private ConfigurableApplicationContext start() {
		return Applications.start(List.of(Election.class), "spring.data.redis.host=127.0.0.1",
				"spring.data.redis.port=" + this.port, "distributed-lock.adapters.lock-registry.enabled=true",
				"distributed-lock.adapters.lock-registry.key-prefix=flows:",
				"distributed-lock.locks.lock-registry.lease-time=3s");
	}

	static class Election {

		@Bean
		@SuppressWarnings("rawtypes")
		LockRegistryLeaderInitiator initiator(LockRegistry registry) {
			return new LockRegistryLeaderInitiator(registry,
					new DefaultCandidate(UUID.randomUUID().toString(), "poller"));
		}

	}

}
