package dev.distlock.annotation;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.function.Supplier;

import dev.distlock.DistributedLock;
import dev.distlock.Lease;
import dev.distlock.LockBusyException;
import dev.distlock.manual.ReferralService;
import dev.distlock.support.Instance;
import dev.distlock.support.SpringTestCase;
import jakarta.annotation.PostConstruct;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.mockito.Mockito;

import org.springframework.aop.framework.ProxyFactory;
import org.springframework.beans.factory.BeanNameAware;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.ApplicationListener;
import org.springframework.context.SmartLifecycle;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.Lazy;
import org.springframework.context.annotation.Scope;
import org.springframework.context.event.ContextRefreshedEvent;
import org.springframework.context.event.EventListener;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.annotation.Scheduled;

import static dev.distlock.support.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatException;

/** Each way around the proxy is locked or refused. */
@ExtendWith(OutputCaptureExtension.class)
class BypassTests extends SpringTestCase {

	private final List<String> ran = new CopyOnWriteArrayList<>();

	@Test
	void scheduledMethodOfABeanInACircleIsRefusedAndTheCureIsLocked() {
		assertThatException().isThrownBy(() -> startWith((context) -> context.register(Circular.class)))
			.withStackTraceContaining("Job.run")
			.withStackTraceContaining("@Lazy");
		assertThat(this.ran).isEmpty();
		startWith((context) -> context.register(Cured.class));
		eventually().untilAsserted(() -> assertThat(this.ran).containsExactly("locked"));
	}

	@Test
	void initMethodIsRefusedBeforeItRuns() {
		assertThatException().isThrownBy(() -> start(InitMethod.class)).withStackTraceContaining("lifecycle method");
		assertThatException().isThrownBy(
				() -> startWith((context) -> context.registerBean(Task.class, (bean) -> bean.setInitMethodName("run"))))
			.withStackTraceContaining("Task.run");
		assertThatException().isThrownBy(() -> startWith((context) -> context.register(Constructed.class)))
			.withStackTraceContaining("Constructed.run");
		assertThat(this.ran).isEmpty();
	}

	@Test
	void whatSpringCallsThroughTheProxyIsLockedEvenInACircle(CapturedOutput log) {
		startWith((context) -> context.register(Callbacks.class));
		assertThat(this.ran).hasSize(5).containsOnly("locked");
		assertThat(log).doesNotContain("@DistributedLock");
	}

	@ParameterizedTest
	@ValueSource(classes = { Closed.class, ShutDown.class, Injected.class, Named.class })
	void callbackThatSpringRunsOnTheBareBeanIsRefused(Class<?> bean) {
		assertThatException().isThrownBy(() -> startWith((context) -> context.register(bean)))
			.withStackTraceContaining("without the proxy")
			.withStackTraceContaining("Use LockTemplate");
	}

	@Test
	void methodThatOnlyResemblesACallbackIsLocked() {
		Instance app = startWith((context) -> context.register(Resembling.class));
		app.context().getBean("notDestroyed", Closed.class).close();
		app.context().getBean("prototype", Closed.class).close();
		app.bean(ClosedInstead.class).shutdown();
		app.bean(Business.class).setPrice(1);
		assertThat(this.ran).hasSize(4).containsOnly("locked");
	}

	@Test
	void beanWithNoProxyIsRefusedUnlessItIsAMock() {
		assertThatException()
			.isThrownBy(() -> startWith((context) -> context.getBeanFactory().registerSingleton("task", new Task())))
			.withMessageContainingAll("Task.run", "registered as an instance", "@Bean");
		assertThatException().isThrownBy(() -> start(Early.class))
			.withMessageContainingAll("Early.run", "before proxies");
		assertThatException().isThrownBy(() -> start(OwnProxy.class))
			.withMessageContainingAll("Hidden.run", "on the interface");
		Task mock = Mockito.mock(Task.class);
		assertThat(startWith((context) -> context.getBeanFactory().registerSingleton("task", mock)).bean(Task.class))
			.isSameAs(mock);
	}

	@Test
	void selfCallStopsTheStartAndSelfInjectionIsLocked() {
		assertThatException().isThrownBy(() -> start(SelfCalling.class))
			.withStackTraceContaining("Task.run: the call from BypassTests.SelfCalling.direct")
			.withStackTraceContaining("@Lazy");
		assertThatException().isThrownBy(() -> start(UnderAnotherKey.class))
			.withMessageContainingAll("UnderAnotherKey.credit", "UnderAnotherKey.referral", "same key");
		ReferralService cured = start(List.of("distributed-lock.wait-time=0"), ReferralService.class)
			.bean(ReferralService.class);
		try (Lease ignored = rival().acquire("account:7")) {
			assertThatException().isThrownBy(() -> cured.reward(7)).isInstanceOf(LockBusyException.class);
			cured.reward(8);
		}
	}

	@Test
	void selfCallWhileTheBeanIsCreatedIsRefusedBeforeItRuns() {
		assertThatException().isThrownBy(() -> startWith((context) -> context.register(Eager.class)))
			.withStackTraceContaining("the call from BypassTests.Eager.init");
		assertThat(this.ran).isEmpty();
	}

	@Test
	void methodThatALibrarysDefaultMethodCallsIsRefused() {
		assertThatException().isThrownBy(() -> start(LockedStop.class))
			.withStackTraceContaining("LockedStop.stop: the call from SmartLifecycle.")
			.withStackTraceContaining("Override the caller");
	}

	@Test
	void finalMethodsSelfCallIsRefusedUnderJdkProxies() {
		assertThatException().isThrownBy(() -> start(List.of("spring.aop.proxy-target-class=false"), Sealed.class))
			.withMessageContaining("the call from BypassTests.Sealed.get");
	}

	@Test
	void beanMethodThatAnotherCallsIsLocked() {
		startWith((context) -> context.register(Factory.class));
		assertThat(this.ran).containsExactly("locked");
	}

	@Test
	void beanWhoseClassShowsOnlyLaterIsRefusedWhenItIsCreated() {
		Instance app = start(Late.class);
		for (String name : List.of("lazy", "prototype")) {
			assertThatException().isThrownBy(() -> app.context().getBean(name))
				.withStackTraceContaining("UnderAnotherKey.referral");
		}
	}

	@Test
	void annotationOnAClassOrAFieldIsRefused() {
		assertThatException().isThrownBy(() -> start(OnClass.class)).withStackTraceContaining("on each method");
		assertThatException().isThrownBy(() -> start(OnField.class))
			.withStackTraceContaining("OnField would lock nothing");
	}

	private Instance startWith(Consumer<AnnotationConfigApplicationContext> beans) {
		return this.rig.own(new Instance(this.redis.settings(), (context) -> {
			context.registerBean(Witness.class, () -> () -> this.ran.add(isLocked("key") ? "locked" : "unlocked"));
			beans.accept(context);
		}));
	}

	interface Witness {

		void sees();

	}

	@Retention(RetentionPolicy.RUNTIME)
	@DistributedLock(name = "key", waitTime = "40s")
	@interface Locked {

	}

	static class Task {

		@Autowired(required = false)
		Witness witness;

		@Locked
		void run() {
			this.witness.sees();
		}

	}

	@EnableScheduling
	static class Job {

		@Autowired
		Witness witness;

		@Locked
		@Scheduled(fixedDelayString = "1h")
		void run() {
			this.witness.sees();
		}

	}

	static class Circular extends Job {

		@Autowired
		Circular self;

	}

	static class Cured extends Job {

		@Lazy
		@Autowired
		Cured self;

	}

	static class InitMethod {

		@Bean(initMethod = "run")
		Task task() {
			return new Task();
		}

	}

	static class Constructed extends Task {

		@Override
		@PostConstruct
		void run() {
			super.run();
		}

	}

	static class Callbacks
			implements SmartInitializingSingleton, SmartLifecycle, ApplicationListener<ContextRefreshedEvent> {

		@Autowired
		Callbacks self;

		@Autowired
		Witness witness;

		@Bean
		@Locked
		String product() {
			this.witness.sees();
			return "";
		}

		@Locked
		@EventListener(ContextRefreshedEvent.class)
		void listen() {
			this.witness.sees();
		}

		@Locked
		@Override
		public void onApplicationEvent(ContextRefreshedEvent event) {
			this.witness.sees();
		}

		@Locked
		@Override
		public void afterSingletonsInstantiated() {
			this.witness.sees();
		}

		@Locked
		@Override
		public void start() {
			this.witness.sees();
		}

		/** The inherited one would call start on the bare bean. */
		@Locked
		@Override
		public void restart() {
			start();
		}

		@Override
		public void stop() {
		}

		@Override
		public boolean isRunning() {
			return false;
		}

	}

	static class LockedStop extends Callbacks {

		@Locked
		@Override
		public void stop() {
		}

	}

	static class Closed extends Task implements AutoCloseable {

		@Locked
		@Override
		public void close() {
			this.witness.sees();
		}

	}

	static class Stoppable extends Task {

		@Locked
		public void shutdown() {
			this.witness.sees();
		}

	}

	static class ShutDown {

		@Bean
		Stoppable stoppable() {
			return new Stoppable();
		}

	}

	static class Injected {

		@Locked
		@Autowired
		void inject(Witness witness) {
		}

	}

	static class Named implements BeanNameAware {

		@Locked
		@Override
		public void setBeanName(String name) {
		}

	}

	static class ClosedInstead extends Stoppable {

		public void close() {
		}

	}

	interface Business extends BeanNameAware {

		void setPrice(int price);

	}

	static class Priced extends Task implements Business {

		@Locked
		@Override
		public void setPrice(int price) {
			this.witness.sees();
		}

		@Override
		public void setBeanName(String name) {
		}

	}

	@Import(Priced.class)
	static class Resembling {

		@Bean(destroyMethod = "")
		Closed notDestroyed() {
			return new Closed();
		}

		@Bean
		@Scope("prototype")
		Closed prototype() {
			return new Closed();
		}

		@Bean
		ClosedInstead closedInstead() {
			return new ClosedInstead();
		}

	}

	static class Hidden implements Runnable {

		@Locked
		@Override
		public void run() {
		}

	}

	static class OwnProxy {

		@Bean
		Object hidden() {
			return new ProxyFactory(new Hidden()).getProxy();
		}

	}

	static class Early implements BeanFactoryPostProcessor {

		@Locked
		void run() {
		}

		@Override
		public void postProcessBeanFactory(ConfigurableListableBeanFactory beans) {
		}

	}

	static class SelfCalling extends Task {

		void direct() {
			run();
		}

	}

	static class UnderAnotherKey {

		@DistributedLock(key = "#id")
		void referral(long id, long referrer) {
			credit(referrer);
		}

		@DistributedLock(key = "#id")
		void credit(long id) {
		}

	}

	static class Eager extends Task {

		@PostConstruct
		final void init() {
			run();
		}

	}

	static class Sealed extends Hidden implements Supplier<String> {

		@Override
		public final String get() {
			run();
			return "";
		}

	}

	@Configuration
	static class Factory {

		@Autowired
		Witness witness;

		@Bean
		Integer length() {
			return product().length();
		}

		@Bean
		@Locked
		String product() {
			this.witness.sees();
			return "";
		}

	}

	static class Late {

		@Bean
		@Lazy
		Object lazy() {
			return new UnderAnotherKey();
		}

		@Bean
		@Scope("prototype")
		Object prototype() {
			return new UnderAnotherKey();
		}

	}

	@Locked
	static class OnClass {

		public void run() {
		}

	}

	static class OnField {

		@Locked
		Runnable task;

	}

}
