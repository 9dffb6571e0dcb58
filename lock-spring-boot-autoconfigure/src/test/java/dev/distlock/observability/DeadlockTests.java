package dev.distlock.observability;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import dev.distlock.FleetView;
import dev.distlock.Lease;
import dev.distlock.LockAdmin;
import dev.distlock.LockBusyException;
import dev.distlock.LockRequest;
import dev.distlock.LockTemplate;
import dev.distlock.ReactiveLockTemplate;
import dev.distlock.support.ChildJvm;
import dev.distlock.support.Instance;
import dev.distlock.support.Puppet;
import dev.distlock.support.Slow;
import dev.distlock.support.SpringTestCase;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.ExtendWith;
import reactor.core.Disposable;
import reactor.core.publisher.Mono;

import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

import static dev.distlock.support.Rig.PATIENCE;
import static dev.distlock.support.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

@ExtendWith(OutputCaptureExtension.class)
class DeadlockTests extends SpringTestCase {

	private static final String FOUND = "Found a deadlock";

	@Test
	@Slow
	void threeProcessesInARingAreReportedOnceAndEachOfThemShowsIt(CapturedOutput log) throws Exception {
		List<String> keys = List.of("a", "b", "c");
		List<ChildJvm> ring = keys.stream()
			.map((key) -> this.rig.own(Puppet.start(this.redis, "distributed-lock.instance-name=jvm-" + key)))
			.toList();
		for (int i = 0; i < 3; i++) {
			ring.get(i).ask("nest " + keys.get(i) + " " + keys.get((i + 1) % 3));
		}
		for (ChildJvm jvm : ring) {
			jvm.ask("go");
		}
		for (ChildJvm jvm : ring) {
			String view = eventually().pollInterval(Duration.ofMillis(200))
				.until(() -> jvm.ask("fleet"), (it) -> it.contains("Deadlock["));
			assertThat(view).containsOnlyOnce("Deadlock[")
				.containsPattern("key=a,[^]]*instance=jvm-a, thread=thread-a,[^]]*traceId=trace-a,[^]]*holding=\\[]")
				.containsPattern("key=a,[^]]*instance=jvm-c, thread=thread-c,[^]]*holding=\\[c]");
		}
		eventually().until(() -> log.getAll().contains(FOUND));

		ring.forEach(ChildJvm::close);
		LockAdmin admin = start().bean(LockAdmin.class);
		eventually().until(admin::fleet, (view) -> view.holds().isEmpty() && view.deadlocks().isEmpty());
		assertThat(log.getAll()).containsOnlyOnce(FOUND)
			.contains("thread 'thread-a' of 'jvm-a' (trace 'trace-a') holds 'a' and waits for 'b'",
					"thread 'thread-b' of 'jvm-b' (trace 'trace-b') holds 'b' and waits for 'c'",
					"thread 'thread-c' of 'jvm-c' (trace 'trace-c') holds 'c' and waits for 'a'");
	}

	/** They share one test, since each takes seconds to be confirmed. */
	@Test
	@Slow
	void cyclesOfEveryKindAreCountedOnceAndWaitsThatCanEndAreNot(CapturedOutput log) throws Exception {
		Instance one = start(SimpleMeterRegistry.class);
		Instance two = start(SimpleMeterRegistry.class);
		Callers callers = new Callers();
		Lease crowded = one.locks().acquire("crowded");
		IntStream.range(0, 105).forEach((number) -> callers.nest(one, key("crowd" + number), key("crowded")));
		callers.go();
		one.awaitWaiters(105);
		callers.nest(one, key("readers").shared(), key("writer"));
		Callers later = new Callers();
		later.nest(two, key("writer"), key("readers"));
		later.nest(two, key("readers").shared(), key("writer"));
		callers.go();
		one.awaitWaiters(106);
		later.go();
		callers.nest(one, key("local\n1"), key("local2"));
		callers.nest(one, key("local2"), key("local\n1"));
		callers.nest(one, key("read1").shared(), key("read2"));
		callers.nest(two, key("read2").shared(), key("read1"));
		callers.nest(one, key("pool").permits(2), key("job"));
		callers.nest(two, key("pool").permits(2), key("job"));
		callers.nest(two, key("job"), key("pool").permits(2));
		callers.nest(one, key("second"), key("first"));
		callers.running.add(this.rig.async(() -> two.locks()
			.execute(LockRequest.of(List.of("first", "second")).waitTime(PATIENCE), Lease::isHeld)));
		eventually().until(() -> isLocked("first"));
		callers.nest(one, key("busy pool").permits(2), key("patient job"));
		callers.nest(two, key("patient job"), key("busy pool").permits(2));
		Lease working = two.locks().acquire(key("busy pool").permits(2));
		Lease unscoped = one.locks().acquire(key("unscoped"));
		callers.nest(two, key("behind"), key("unscoped"));
		CompletableFuture<Lease> notBlocking = one.locks().acquireAsync(key("behind"));
		callers.go();

		LockAdmin admin = start().bean(LockAdmin.class);
		eventually().pollInterval(Duration.ofMillis(100))
			.during(Duration.ofMillis(2500))
			.untilAsserted(() -> assertThat(admin.fleet().deadlocks())
				.map((deadlock) -> deadlock.waits().stream().map(FleetView.Entry::key).sorted().toList())
				.containsExactlyInAnyOrder(List.of("local\n1", "local2"), List.of("read1", "read2"),
						List.of("job", "job", "pool"), List.of("first", "second"),
						List.of("readers", "writer", "writer")));
		assertThat(admin.fleet(null, "read1").deadlocks()).singleElement().matches((it) -> it.waits().size() == 2);
		// The oldest wait has logged it, and leaves it to one on the other instance.
		callers.running.get(105).cancel(true);
		eventually().during(Duration.ofMillis(1500))
			.until(() -> admin.fleet(null, "readers").deadlocks().stream().anyMatch((it) -> it.waits().size() == 2));
		assertThat(Stream.of(one, two)
			.flatMap((app) -> app.bean(MeterRegistry.class).get("distlock.deadlocks").counters().stream())
			.mapToDouble(Counter::count)
			.sum()).isEqualTo(5);
		assertThat(log.getAll().lines().filter((line) -> line.contains(FOUND))).hasSize(5)
			.anyMatch((line) -> line.contains("holds 'local\\u000a1' and waits for 'local2'"));

		notBlocking.cancel(false);
		Stream.concat(callers.running.stream(), later.running.stream()).forEach((caller) -> caller.cancel(true));
		working.close();
		unscoped.close();
		crowded.close();
		eventually().until(() -> admin.fleet().deadlocks().isEmpty());
	}

	@Test
	@Slow
	void cycleWithinAnInstanceIsFoundWithReportsOffAlsoBetweenPublishers() {
		Instance app = start(List.of("distributed-lock.fleet-reports=false"));
		ReactiveLockTemplate locks = app.bean(ReactiveLockTemplate.class);
		CompletableFuture<Boolean> go = new CompletableFuture<>();
		List<Disposable> chains = Stream.of(List.of("a", "b"), List.of("b", "a"))
			.map((keys) -> locks
				.execute(key(keys.get(0)),
						(outer) -> Mono.fromFuture(go, true).then(locks.execute(key(keys.get(1)), Mono::just)))
				.subscribe())
			.toList();
		eventually().until(() -> app.holding() == 2);
		go.complete(true);
		eventually().until(() -> app.bean(LockAdmin.class).fleet().deadlocks().size() == 1);
		assertThat(this.redis.keysWithReports("*~r*")).isEmpty();
		chains.forEach(Disposable::dispose);
	}

	@Test
	void busyLockNamesWhatItsCallerHeld() {
		Instance app = start();
		ReactiveLockTemplate reactive = app.bean(ReactiveLockTemplate.class);
		LockRequest taken = LockRequest.of("taken").waitTime(Duration.ZERO);
		try (Lease ignored = rival().acquire("taken")) {
			assertThatExceptionOfType(LockBusyException.class)
				.isThrownBy(() -> app.locks()
					.execute("outer\n", (outer) -> app.locks().execute("inner", (inner) -> app.locks().acquire(taken))))
				.withMessageEndingWith(" ms while holding 'inner', 'outer\\u000a'")
				.matches((busy) -> busy.keys().equals(List.of("taken")) && busy.holder().isPresent());
			assertThatExceptionOfType(LockBusyException.class)
				.isThrownBy(
						() -> reactive.execute(key("outer"), (outer) -> reactive.execute(taken, Mono::just)).block())
				.withMessageEndingWith(" ms while holding 'outer'");
			assertThatExceptionOfType(LockBusyException.class).isThrownBy(() -> app.locks().acquire(taken))
				.withMessageEndingWith(" ms");
		}
	}

	/**
	 * Each caller nests two keys, in one order or the other as a turn says, and the turns
	 * never overlap. So only stale reports have a cycle.
	 */
	@Test
	@Slow
	@Timeout(value = 15, unit = TimeUnit.MINUTES)
	void heavyContentionWithNoCycleReportsNone(CapturedOutput log) throws Exception {
		long end = System.nanoTime() + TimeUnit.SECONDS.toNanos(Long.getLong("contention.seconds", 8));
		List<Instance> fleet = List.of(start(), start(), start());
		ReadWriteLock turns = new ReentrantReadWriteLock(true);
		AtomicBoolean descending = new AtomicBoolean();
		AtomicInteger calls = new AtomicInteger();
		AtomicInteger longWaits = new AtomicInteger();
		Future<Boolean> turning = this.rig.async(() -> {
			for (int look = 1; System.nanoTime() < end; look++) {
				LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(500));
				FleetView view = fleet.get(0).bean(LockAdmin.class).fleet();
				assertThat(view.deadlocks()).isEmpty();
				view.waits()
					.stream()
					.filter((it) -> !it.holding().isEmpty() && it.age().toSeconds() > 0)
					.forEach((it) -> longWaits.incrementAndGet());
				if (look % 8 == 0) {
					under(turns.writeLock(), () -> descending.set(!descending.get()));
				}
			}
			return true;
		});
		this.rig.inParallel(24, (number) -> {
			Random random = new Random(number);
			LockTemplate locks = fleet.get(number % 3).locks();
			while (!turning.isDone()) {
				List<LockRequest> keys = random.ints(0, 12)
					.distinct()
					.limit(2)
					.sorted()
					.mapToObj((it) -> key("k" + it))
					.toList();
				long work = TimeUnit.MILLISECONDS.toNanos((calls.incrementAndGet() % 1000 == 50) ? 2200 : 1);
				under(turns.readLock(), () -> {
					int outer = descending.get() ? 1 : 0;
					locks.executeWithoutResult(keys.get(outer), (first) -> locks
						.executeWithoutResult(keys.get(1 - outer), (second) -> LockSupport.parkNanos(work)));
				});
			}
		});
		turning.get();
		System.out.println(calls + " nested calls, " + longWaits + " long waits seen");
		assertThat(longWaits).hasPositiveValue();
		assertThat(log.getAll()).doesNotContain(FOUND);
	}

	private static void under(Lock lock, Runnable work) {
		lock.lock();
		try {
			work.run();
		}
		finally {
			lock.unlock();
		}
	}

	private static LockRequest key(String key) {
		return LockRequest.of(key).waitTime(PATIENCE.multipliedBy(2));
	}

	/** Threads that take their inner locks only once all have their outer ones. */
	private final class Callers {

		private CompletableFuture<Boolean> go = new CompletableFuture<>();

		final List<Future<?>> running = new ArrayList<>();

		void go() {
			this.go.complete(true);
			this.go = new CompletableFuture<>();
		}

		void nest(Instance app, LockRequest outer, LockRequest inner) {
			CompletableFuture<Boolean> signal = this.go;
			CompletableFuture<Boolean> holding = new CompletableFuture<>();
			this.running.add(DeadlockTests.this.rig.async(() -> app.locks().execute(outer, (lease) -> {
				holding.complete(true);
				signal.get();
				return app.locks().execute(inner, Lease::isHeld);
			})));
			holding.join();
		}

	}

}
