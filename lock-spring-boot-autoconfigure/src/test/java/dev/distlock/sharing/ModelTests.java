package dev.distlock.sharing;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import dev.distlock.Lease;
import dev.distlock.LockBusyException;
import dev.distlock.LockRequest;
import dev.distlock.stores.LockContract;
import dev.distlock.support.Instance;
import dev.distlock.support.RedisServer;
import dev.distlock.support.Rig;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

import static dev.distlock.support.Rig.PATIENCE;
import static dev.distlock.support.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;

/** Random operations on one key of a real Redis, each compared with a small model. */
class ModelTests {

	private static final int WRITER = -1;

	@AutoClose
	private final Rig rig = new Rig();

	private final RedisServer redis = this.rig.own(new RedisServer());

	private final List<Caller> holders = new ArrayList<>();

	private final List<Caller> queue = new ArrayList<>();

	private final List<String> steps = new ArrayList<>();

	/**
	 * Callers are in one order only within an instance, or with one waiter in each. A
	 * limit of 0 is a reader.
	 */
	@ParameterizedTest
	@CsvSource({ "1,1,-1 0 0", "1,2,-1 1 2 2 3", "4,3,-1 -1 0 0 1 2 2 3", "4,4,-1 0 0 2 3" })
	void lockBehavesAsAQueueInFrontOfARoom(int instances, long seed, String mix) {
		int[] limits = Stream.of(mix.split(" ")).mapToInt(Integer::parseInt).toArray();
		List<Instance> apps = Stream.generate(() -> this.rig.start(this.redis, "distributed-lock.local-handoff=0"))
			.limit(instances)
			.toList();
		apps.forEach((app) -> app.locks().acquire(LockContract.KEY).close());
		Random random = new Random(seed);
		for (int i = 0; i < 150; i++) {
			Instance app = apps.get(random.nextInt(instances));
			int limit = limits[random.nextInt(limits.length)];
			int choice = random.nextInt(100);
			boolean mayWait = instances == 1
					|| (this.queue.stream().noneMatch((it) -> it.app() == app) && !writes(app));
			this.steps.add(choice + ":" + limit);
			if (choice < 35 && mayWait) {
				this.queue.add(call(app, limit, PATIENCE, null));
			}
			else if (choice < 50) {
				tryFor(app, limit, Duration.ofMillis((choice < 45 || !mayWait) ? 0 : 20));
			}
			else if (choice < 58 && !this.queue.isEmpty()) {
				this.queue.remove(random.nextInt(this.queue.size())).lease().cancel(true);
			}
			else if (choice >= 92 && this.queue.isEmpty() && fits(limit)) {
				expireBeforeAWaiter(app, limit, apps.get((apps.indexOf(app) + 1) % instances));
			}
			else if (!this.holders.isEmpty()) {
				this.holders.remove(random.nextInt(this.holders.size())).lease().join().close();
			}
			compare();
		}
		while (!this.holders.isEmpty()) {
			this.holders.remove(0).lease().join().close();
			compare();
		}
	}

	private void tryFor(Instance app, int limit, Duration wait) {
		Caller caller = call(app, limit, wait, null);
		if (this.queue.isEmpty() && fits(limit)) {
			this.queue.add(caller);
		}
		else {
			assertThat(caller.lease()).as("%s", this.steps)
				.failsWithin(PATIENCE)
				.withThrowableThat()
				.withCauseInstanceOf(LockBusyException.class);
		}
	}

	private void expireBeforeAWaiter(Instance app, int limit, Instance other) {
		Lease lapsing = call(app, limit, PATIENCE, Duration.ofMillis(400)).lease().join();
		this.queue.add(call(other, WRITER, PATIENCE, null));
		eventually().until(() -> !lapsing.isHeld());
	}

	private void compare() {
		while (!this.queue.isEmpty() && fits(this.queue.get(0).limit())) {
			this.holders.add(this.queue.remove(0));
		}
		// An instance stays out of Redis's queue while it has a writer itself.
		long queued = this.queue.stream().map(Caller::app).distinct().filter((app) -> !writes(app)).count();
		eventually().untilAsserted(() -> {
			assertThat(this.holders).as("%s", this.steps)
				.allMatch((it) -> it.lease().isDone() && it.lease().join().isHeld());
			assertThat(this.redis.queued()).as("%s", this.steps).isEqualTo(queued);
			assertThat(this.holders.isEmpty() || writes(this.holders.get(0).app()) || sharers() <= this.holders.size())
				.isTrue();
		});
		assertThat(this.queue).as("%s", this.steps).noneMatch((it) -> it.lease().isDone());
	}

	private long sharers() {
		return this.redis.call((it) -> "zset".equals(it.type("lock:key")) ? it.zcard("lock:key") : 0);
	}

	private boolean fits(int limit) {
		return IntStream.concat(IntStream.of(limit), this.holders.stream().mapToInt(Caller::limit))
			.allMatch((each) -> each == 0 || this.holders.size() < Math.abs(each));
	}

	private boolean writes(Instance app) {
		return this.holders.stream().anyMatch((it) -> it.app() == app && it.limit() == WRITER);
	}

	private static Caller call(Instance app, int limit, Duration wait, Duration maxHold) {
		LockRequest request = LockRequest.of("key").waitTime(wait);
		request = (limit == WRITER) ? request : (limit == 0) ? request.shared() : request.permits(limit);
		return new Caller(app, limit,
				app.locks().acquireAsync((maxHold != null) ? request.maxHoldTime(maxHold) : request));
	}

	private record Caller(Instance app, int limit, CompletableFuture<Lease> lease) {

	}

}
