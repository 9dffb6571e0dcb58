package dev.distlock.migration;

import java.util.List;
import java.util.function.Consumer;

import com.baomidou.lock.LockInfo;
import com.baomidou.lock.annotation.Lock4j;
import com.baomidou.lock.spring.boot.autoconfigure.LockAutoConfiguration;
import com.baomidou.lock.spring.boot.autoconfigure.RedisTemplateLockAutoConfiguration;
import dev.distlock.DistributedLock;
import dev.distlock.manual.OrderService;
import dev.distlock.support.Docs;
import dev.distlock.support.Instance;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.data.redis.autoconfigure.DataRedisAutoConfiguration;
import org.springframework.boot.test.util.TestPropertyValues;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Named.named;

class Lock4jTests extends MigrationTestCase {

	/** Only lock4j's annotation has an effect here, and only ours in the new version. */
	private final AnnotationConfigApplicationContext old = startOld();

	private final Instance fresh = start(page("lock4j"), Shapes.class, Invoices.class);

	/**
	 * Its timers outlive the context and then throw, which Awaitility would blame on a
	 * later test.
	 */
	@AfterAll
	static void muteTimers() {
		Thread.getAllStackTraces()
			.keySet()
			.stream()
			.filter((thread) -> thread.getName().startsWith("Timer-"))
			.forEach((timer) -> timer.setUncaughtExceptionHandler((thread, closed) -> {
			}));
	}

	private AnnotationConfigApplicationContext startOld() {
		AnnotationConfigApplicationContext context = this.rig.own(new AnnotationConfigApplicationContext());
		TestPropertyValues.of("lock4j.expire=30000", "lock4j.acquire-timeout=0", "lock4j.retry-interval=1")
			.and(this.redis.settings())
			.applyTo(context);
		context.getBeanFactory().registerSingleton("turns", this.turns);
		context.register(Library.class, Shapes.class);
		context.refresh();
		return context;
	}

	@Test
	void exampleTakesTurnsWithTheMethodThatItReplaces() throws Exception {
		this.turns.assertTaken(() -> this.old.getBean(Shapes.class).settle(42),
				() -> this.fresh.bean(Invoices.class).settle(42));
	}

	List<Named<Shape>> shapes() {
		return List.of(shape("report#", Shapes::nameOnly), shape("order#42", (it) -> it.nameAndKey(42)),
				shape("seat#1.2", (it) -> it.twoKeys(1, 2)), shape("batch#1,2", (it) -> it.list(List.of(1L, 2L))),
				shape(Shapes.class.getName() + "noName#42", (it) -> it.noName(42)),
				shape(Inherited.class.getName() + "inherited#42", (it) -> it.inherited(42)),
				shape(Shapes.class.getName() + "bare#", Shapes::bare));
	}

	private static Named<Shape> shape(String key, Consumer<Shapes> call) {
		return named(key, new Shape("lock4j:" + key, call));
	}

	@ParameterizedTest
	@MethodSource("shapes")
	void bothAnnotationsLockTheSameKeyAndTakeTurns(Shape shape) throws Exception {
		Runnable theirs = () -> shape.call().accept(this.old.getBean(Shapes.class));
		Runnable ours = () -> shape.call().accept(this.fresh.bean(Shapes.class));
		assertLocks(theirs, shape.key());
		assertLocks(ours, shape.key());
		this.turns.assertTaken(theirs, ours);
	}

	@Test
	void pageShowsTheExpressionsThatAreTested() {
		assertThat(List.of(Shapes.class.getMethods())).filteredOn((it) -> it.isAnnotationPresent(DistributedLock.class))
			.map((it) -> it.getAnnotation(DistributedLock.class))
			.isNotEmpty()
			.allSatisfy((lock) -> assertThat(Docs.page("migrating.md")).contains('"' + lock.name() + lock.key() + '"'));
	}

	@Test
	void templatesTakeTurnsOnAKeyWithNoPrefix() throws Exception {
		com.baomidou.lock.LockTemplate template = this.old.getBean(com.baomidou.lock.LockTemplate.class);
		Runnable theirs = () -> {
			LockInfo lock = template.lock("stock:7", 30_000, 0);
			if (lock != null) {
				this.turns.write();
				template.releaseLock(lock);
			}
		};
		assertLocks(theirs, "stock:7");
		this.turns.assertTaken(theirs,
				() -> this.fresh.locks().executeWithoutResult("stock:7", (lease) -> this.turns.write()));
	}

	@Test
	void nameBesideAKeyMissesTheOldKey() {
		OrderService orders = start(page("lock4j"), OrderService.class).bean(OrderService.class);
		assertThat(this.turns.entersBeside(() -> this.old.getBean(Shapes.class).nameAndKey(42), () -> orders.pay(42)))
			.isTrue();
	}

	@Test
	void bothLibrariesCanBeInOneApplication() throws Exception {
		Instance mixed = start(page("lock4j", "lock4j.retry-interval=1"), Library.class, Shapes.class, Invoices.class);
		this.turns.assertTaken(() -> mixed.bean(Shapes.class).settle(42), () -> mixed.bean(Invoices.class).settle(42));
	}

	record Shape(String key, Consumer<Shapes> call) {
	}

	@ImportAutoConfiguration({ AopAutoConfiguration.class, DataRedisAutoConfiguration.class,
			LockAutoConfiguration.class, RedisTemplateLockAutoConfiguration.class })
	static class Library {

	}

	static class Inherited {

		private final Reports reports;

		Inherited(Reports reports) {
			this.reports = reports;
		}

		@Lock4j(keys = "#id")
		@DistributedLock(key = "'lock4j:' + #root.method.declaringClass.name + #root.methodName + '#' + #id")
		public void inherited(long id) {
			work();
		}

		void work() {
			this.reports.write();
		}

	}

	/** Both versions of a class at once, so that its name is the same in each. */
	static class Shapes extends Inherited {

		Shapes(Reports reports) {
			super(reports);
		}

		@Lock4j(name = "invoice", keys = "#id", expire = 30000, acquireTimeout = 0)
		public void settle(long id) {
			work();
		}

		@Lock4j(name = "report")
		@DistributedLock(name = "lock4j:report#")
		public void nameOnly() {
			work();
		}

		@Lock4j(name = "order", keys = "#id")
		@DistributedLock(key = "'lock4j:order#' + #id")
		public void nameAndKey(long id) {
			work();
		}

		@Lock4j(name = "seat", keys = { "#row", "#seat" })
		@DistributedLock(key = "'lock4j:seat#' + #row + '.' + #seat")
		public void twoKeys(int row, int seat) {
			work();
		}

		@Lock4j(name = "batch", keys = "#ids")
		@DistributedLock(
				key = "'lock4j:batch#' + T(org.springframework.util.StringUtils).collectionToCommaDelimitedString(#ids)")
		public void list(List<Long> ids) {
			work();
		}

		@Lock4j(keys = "#id")
		@DistributedLock(key = "'lock4j:' + #root.method.declaringClass.name + #root.methodName + '#' + #id")
		public void noName(long id) {
			work();
		}

		@Lock4j
		@DistributedLock(key = "'lock4j:' + #root.method.declaringClass.name + #root.methodName + '#'")
		public void bare() {
			work();
		}

	}

}
