package dev.distlock.configuration;

import java.lang.reflect.Proxy;
import java.util.Set;

import dev.distlock.DistributedLock;
import dev.distlock.LeaderElection;
import dev.distlock.LockAdmin;
import dev.distlock.LockTemplate;
import dev.distlock.ReactiveLockTemplate;
import dev.distlock.test.AutoConfigureDistributedLock;
import dev.distlock.test.InMemoryLocks;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import org.springframework.aop.framework.ProxyFactory;
import org.springframework.beans.factory.BeanCurrentlyInCreationException;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Fallback;
import org.springframework.context.annotation.Primary;

import static org.assertj.core.api.Assertions.assertThat;

/** An application's own bean replaces the library's, unless it is one of several. */
class OwnBeansTests {

	private final ApplicationContextRunner runner = new ApplicationContextRunner()
		.withUserConfiguration(Application.class)
		.withBean(Job.class);

	@ParameterizedTest
	@ValueSource(classes = { LockTemplate.class, ReactiveLockTemplate.class, LeaderElection.class, LockAdmin.class })
	<T> void ownBeanIsTheOnlyOneAndTheAnnotationStillLocks(Class<T> type) {
		T own = unusable(type);
		this.runner.withInitializer((context) -> context.getBeanFactory().registerSingleton("own", own))
			.run((context) -> {
				assertThat(context.getBeanNamesForType(type)).containsExactly("own");
				assertThat(context.getBean(Job.class).heldDuringARun()).containsExactly("job");
			});
	}

	@Test
	void declaredBeanReplacesTheLibrarys() {
		with(Replacement.class)
			.run((context) -> assertThat(context.getBeanNamesForType(LockTemplate.class)).containsExactly("own"));
	}

	@Test
	void primaryWrapperKeepsTheBeanThatItWraps() {
		with(PrimaryWrapper.class).run((context) -> {
			LockTemplate wrapper = context.getBean(LockTemplate.class);
			assertThat(wrapper).isSameAs(context.getBean("own"));
			Set<String> held = wrapper.execute("key", (lease) -> context.getBean(InMemoryLocks.class).heldKeys());
			assertThat(held).containsExactly("key");
		});
	}

	@Test
	void wrapperThatIsNotPrimaryHasNothingToWrap() {
		with(UnmarkedWrapper.class).run((context) -> assertThat(context).getFailure()
			.hasRootCauseInstanceOf(BeanCurrentlyInCreationException.class));
	}

	@ParameterizedTest
	@ValueSource(classes = { Aside.class, StandIn.class })
	void secondChoiceReplacesNothing(Class<?> configuration) {
		with(configuration).run((context) -> assertThat(context.getBean(LockTemplate.class))
			.isSameAs(context.getBean("distributedLockTemplate")));
	}

	private ApplicationContextRunner with(Class<?> configuration) {
		return new ApplicationContextRunner().withUserConfiguration(configuration, Application.class);
	}

	private static <T> T unusable(Class<T> type) {
		return type
			.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] { type }, (proxy, method, arguments) -> {
				assertThat(method.getDeclaringClass()).isEqualTo(Object.class);
				return method.invoke(type, arguments);
			}));
	}

	private static LockTemplate around(LockTemplate library) {
		return (LockTemplate) new ProxyFactory(library).getProxy();
	}

	@AutoConfigureDistributedLock
	static class Application {

	}

	static class Job {

		@Autowired
		private InMemoryLocks locks;

		@DistributedLock(name = "job")
		public Set<String> heldDuringARun() {
			return this.locks.heldKeys();
		}

	}

	static class Replacement {

		@Bean
		LockTemplate own() {
			return unusable(LockTemplate.class);
		}

	}

	static class Aside {

		@Bean(defaultCandidate = false)
		LockTemplate own() {
			return unusable(LockTemplate.class);
		}

	}

	static class PrimaryWrapper {

		@Bean
		@Primary
		LockTemplate own(LockTemplate library) {
			return around(library);
		}

	}

	static class UnmarkedWrapper {

		@Bean
		LockTemplate own(LockTemplate library) {
			return around(library);
		}

	}

	static class StandIn {

		@Bean
		@Fallback
		LockTemplate own() {
			return unusable(LockTemplate.class);
		}

	}

}
