package dev.distlock.lifecycle;

import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

import dev.distlock.DistributedLock;
import dev.distlock.LeaderElection;
import dev.distlock.LockAdmin;
import dev.distlock.LockListener;
import dev.distlock.LockTemplate;
import dev.distlock.support.Applications;
import dev.distlock.support.RedisTestBase;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import jakarta.annotation.PostConstruct;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.Lazy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatException;
import static org.awaitility.Awaitility.await;

/** Lazy initialisation changes nothing about locks. */
@SpringBootTest(classes = { Applications.Defaults.class, LazyInitializationTests.Application.class },
		webEnvironment = SpringBootTest.WebEnvironment.NONE,
		properties = { LazyInitializationTests.LAZY, "distributed-lock.key-prefix=lazy:" })
class LazyInitializationTests extends RedisTestBase {

	static final String LAZY = "spring.main.lazy-initialization=true";

	@Autowired
	private ConfigurableApplicationContext context;

	@Value("${spring.data.redis.port}")
	private int port;

	@ParameterizedTest
	@ValueSource(strings = { "constructor", "field", "method", "factory", "listener", "candidacy" })
	void candidateThatNobodyInjectsIsElected(String election) {
		LockAdmin admin = this.context.getBean(LockAdmin.class);
		await().until(() -> admin.heldHere().stream().anyMatch((hold) -> hold.key().equals(election)));
	}

	@Test
	void otherBeansStayLazyAndSoDoesOneThatSaysSo() {
		assertThat(this.context.getBeanFactory().getSingletonNames()).doesNotContain("unrelated", "lazyCandidate");
	}

	@Test
	void listenersAndTracesSeeALock() {
		this.context.getBean(LockTemplate.class).executeWithoutResult("order:42", (lease) -> lease.ensureHeld());
		Application application = this.context.getBean(Application.class);
		await().untilAsserted(() -> assertThat(application.seen).contains("RELEASED [order:42]", "distlock.acquire"));
	}

	@Test
	void lockedMethodThatItsProxyCannotReachStopsTheStart() {
		assertThatException().isThrownBy(() -> start(HiddenMethod.class, "spring.aop.proxy-target-class=false").close())
			.withStackTraceContaining("a JDK proxy reaches only an interface's methods");
		start(HiddenMethod.class, "spring.aop.proxy-target-class=true").close();
	}

	@Test
	void guardWithNoDatabaseStopsTheStart() {
		assertThatException().isThrownBy(() -> start(Guarded.class, "spring.aop.proxy-target-class=true").close())
			.withStackTraceContaining("guard-commit needs a DataSource");
	}

	private ConfigurableApplicationContext start(Class<?> bean, String proxies) {
		return Applications.start(List.of(bean), LAZY, proxies, "spring.data.redis.host=127.0.0.1",
				"spring.data.redis.port=" + this.port);
	}

	private static LeaderElection.Candidacy stand(LeaderElection election, String name) {
		return election.stand(name, (term) -> {
		});
	}

	@Import({ ByConstructor.class, ByField.class, ByMethod.class })
	static class Application {

		final Set<String> seen = ConcurrentHashMap.newKeySet();

		@Bean
		Object factory(LeaderElection election) {
			return stand(election, "factory");
		}

		@Bean
		LeaderElection.Listener listener(ConfigurableApplicationContext context) {
			LeaderElection.Listener listener = (term) -> {
			};
			context.getBean(LeaderElection.class).stand("listener", listener);
			return listener;
		}

		@Bean
		LeaderElection.Candidacy candidacy(ConfigurableApplicationContext context) {
			return stand(context.getBean(LeaderElection.class), "candidacy");
		}

		@Bean
		@Lazy
		LeaderElection.Candidacy lazyCandidate(LeaderElection election) {
			return stand(election, "never");
		}

		@Bean
		Object unrelated(LockTemplate locks) {
			return new Object();
		}

		@Bean
		LockListener audit() {
			return (event) -> this.seen.add(event.type() + " " + event.keys());
		}

		@Bean
		ObservationRegistry observations() {
			ObservationRegistry registry = ObservationRegistry.create();
			registry.observationConfig().observationHandler((Observation.Context observed) -> {
				this.seen.add(observed.getName());
				return true;
			});
			return registry;
		}

	}

	static class ByConstructor {

		ByConstructor(LeaderElection election) {
			stand(election, "constructor");
		}

	}

	static class ByField {

		@Autowired
		private LeaderElection election;

		@PostConstruct
		void start() {
			stand(this.election, "field");
		}

	}

	static class ByMethod {

		@Autowired
		void start(ObjectProvider<LeaderElection> election) {
			stand(election.getObject(), "method");
		}

	}

	static class HiddenMethod implements Runnable {

		@Override
		public void run() {
		}

		@DistributedLock(name = "hidden")
		public void hidden() {
		}

	}

	static class Guarded {

		@DistributedLock(name = "guarded", guardCommit = true)
		public void write() {
		}

	}

}
