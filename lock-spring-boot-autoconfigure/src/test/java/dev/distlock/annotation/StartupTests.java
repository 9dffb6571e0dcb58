package dev.distlock.annotation;

import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;

import javax.tools.ToolProvider;

import dev.distlock.DistributedLock;
import dev.distlock.internal.autoconfigure.DistributedLockAutoConfiguration;
import dev.distlock.support.Instance;
import dev.distlock.support.SpringTestCase;
import org.aopalliance.intercept.MethodInterceptor;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

import org.springframework.aop.framework.ProxyFactory;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.annotation.Bean;
import org.springframework.core.Ordered;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatException;

/** Every way of writing a method is either protected or refused. */
class StartupTests extends SpringTestCase {

	static Stream<Class<?>> mistakes() {
		return Stream.of(Mistakes.class.getDeclaredClasses()).filter((type) -> !type.isAnnotation());
	}

	@ParameterizedTest
	@MethodSource("mistakes")
	void mistakeStopsTheStartAndNamesTheMethodAndTheFix(Class<?> bean) {
		assertRefused(() -> start(bean), bean.getSimpleName() + ".run",
				bean.getAnnotation(Mistakes.Says.class).value());
	}

	@ParameterizedTest
	@ValueSource(booleans = { true, false })
	void annotationWorksOnAnInterfaceAndOnItsImplementation(boolean classProxies) {
		Api api = start(List.of("spring.aop.proxy-target-class=" + classProxies), Implementation.class).bean(Api.class);
		assertThat(AopUtils.isCglibProxy(api)).isEqualTo(classProxies);
		assertThat(api.declared("a", () -> isLocked("a"))).isTrue();
		assertThat(api.implemented(List.of("x", "b"), () -> isLocked("b"))).isTrue();
	}

	@Test
	void methodOutsideAJdkProxysInterfacesIsRefused() {
		assertRefused(() -> start(List.of("spring.aop.proxy-target-class=false"), Wider.class), "Wider.run",
				"JDK proxy");
	}

	@Test
	void beanCreatedTooEarlyForAProxyIsRefused() {
		assertRefused(() -> start(Implementation.class, Impatient.class), "Implementation.", "before proxies");
	}

	@Test
	void unwovenMethodIsRefusedWhenWeavingIsExpected() {
		assertRefused(() -> start(List.of("distributed-lock.advice-mode=AspectJ"), Unwoven.class), "Unwoven.run",
				"-javaagent");
	}

	@Test
	void beanThatIsOnlyAnInterfaceIsLockedOrRefused() {
		assertThat(start(Generated.class).bean(Api.class).declared("a", () -> isLocked("a"))).isTrue();
		assertRefused(() -> start(List.of("distributed-lock.advice-mode=aspectj"), Generated.class), "Api.declared",
				"not woven");
	}

	@Test
	void missingConnectionFactoryIsRefused() {
		new ApplicationContextRunner().withConfiguration(AutoConfigurations.of(DistributedLockAutoConfiguration.class))
			.withBean(Unwoven.class)
			.run((context) -> assertThat(context).getFailure()
				.hasMessageContainingAll("Unwoven.run", "RedisConnectionFactory"));
	}

	@Test
	void classWithoutParameterNamesIsToldTheFlag(@TempDir Path directory) throws Exception {
		Path source = Files.writeString(directory.resolve("Nameless.java"),
				"public class Nameless { @dev.distlock.DistributedLock(key = \"#id\") public void run(String id) {} }");
		Path api = Path.of(DistributedLock.class.getProtectionDomain().getCodeSource().getLocation().toURI());
		assertThat(ToolProvider.getSystemJavaCompiler()
			.run(null, null, null, "-proc:none", "-cp", api.toString(), source.toString())).isZero();
		try (URLClassLoader loader = new URLClassLoader(new URL[] { directory.toUri().toURL() })) {
			Class<?> nameless = loader.loadClass("Nameless");
			assertRefused(() -> new Instance(this.redis.settings(), (context) -> {
				context.setClassLoader(loader);
				context.registerBean(nameless);
			}), "Nameless.run", "-parameters", "#p0");
		}
	}

	private static void assertRefused(Runnable start, String... words) {
		assertThatException().isThrownBy(start::run).withMessageContainingAll(words);
	}

	interface Api {

		@DistributedLock(key = "#p0")
		boolean declared(String key, BooleanSupplier work);

		boolean implemented(List<String> keys, BooleanSupplier work);

	}

	static class Implementation implements Api {

		@Override
		public boolean declared(String key, BooleanSupplier work) {
			return work.getAsBoolean();
		}

		@Override
		@DistributedLock(key = "{last: #keys.$[length() > 0 and #this != 'z']}[last]")
		public boolean implemented(List<String> keys, BooleanSupplier work) {
			return work.getAsBoolean();
		}

	}

	static class Wider extends Implementation {

		@DistributedLock(name = "a")
		public void run() {
		}

	}

	static class Generated {

		@Bean
		Api api() {
			return ProxyFactory.getProxy(Api.class,
					(MethodInterceptor) (call) -> ((BooleanSupplier) call.getArguments()[1]).getAsBoolean());
		}

	}

	static class Unwoven {

		@DistributedLock(name = "a")
		void run() {
		}

	}

	record Impatient(Api api) implements BeanPostProcessor, Ordered {

		@Override
		public int getOrder() {
			return 0;
		}

	}

}
