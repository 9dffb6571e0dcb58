package dev.distlock.spring;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;

import dev.distlock.DistributedLock;
import dev.distlock.support.Instance;
import jakarta.annotation.PostConstruct;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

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
import org.springframework.context.annotation.Lazy;
import org.springframework.context.event.ContextRefreshedEvent;
import org.springframework.context.event.EventListener;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.annotation.Scheduled;

import static dev.distlock.support.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatException;

/** Each way around the proxy is locked, refused or warned of. */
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

	@Test
	void otherCallbacksAreWarnedOf(CapturedOutput log) {
		startWith((context) -> context.register(Wired.class));
		assertThat(log).contains("Wired.close: Spring calls it at shutdown", "Wired.inject: Spring calls it without",
				"Wired.setBeanName: Spring calls it without");
	}

	@Test
	void beanThatNoPostProcessorSawIsWarnedOf(CapturedOutput log) {
		startWith((context) -> {
			context.getBeanFactory().registerSingleton("instance", new Task());
			context.register(Early.class);
		});
		assertThat(log).contains("Task.run: its bean has no proxy", "Early.run: its bean has no proxy");
	}

	@Test
	void selfCallIsWarnedOfUnlessItMayUseTheProxyOrHoldsTheLock(CapturedOutput log) {
		start(SelfCalling.class);
		assertThat(log).contains("the call from direct in", "the call from inLambda in", "the call from byReference in")
			.doesNotContain("from throughProxy", "from holding");
	}

	@Test
	void annotationOnAClassIsRefusedAndOnAFieldWarnedOf(CapturedOutput log) {
		assertThatException().isThrownBy(() -> start(OnClass.class)).withStackTraceContaining("on each method");
		start(OnField.class);
		assertThat(log).contains("OnField locks nothing");
	}

	@Test
	void permitsOnANameWithAReaderAndAWriterAreWarnedOfAtStartUp(CapturedOutput log) {
		start(List.of("distributed-lock.locks.export.permits=2"), SharedLockTests.Kinds.class);
		assertThat(log).doesNotContain("permits makes");
		start(List.of("distributed-lock.locks.catalogue.permits=2"), SharedLockTests.Kinds.class);
		assertThat(log).containsOnlyOnce("locks.catalogue.permits makes");
	}

	private void startWith(Consumer<AnnotationConfigApplicationContext> beans) {
		this.rig.own(new Instance(this.redis.settings(), (context) -> {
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
		@Scheduled(initialDelay = 0)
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

		@Override
		public void stop() {
		}

		@Override
		public boolean isRunning() {
			return false;
		}

	}

	static class Wired implements AutoCloseable, BeanNameAware {

		@Locked
		@Autowired
		void inject(Witness witness) {
		}

		@Locked
		@Override
		public void setBeanName(String name) {
		}

		@Locked
		@Override
		public void close() {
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

	static class SelfCalling {

		@Lazy
		@Autowired
		SelfCalling self;

		@Locked
		void run() {
		}

		void direct() {
			run();
		}

		Runnable inLambda() {
			return () -> run();
		}

		Runnable byReference() {
			return this::run;
		}

		void throughProxy() {
			this.self.run();
		}

		@Locked
		void holding() {
			run();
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
