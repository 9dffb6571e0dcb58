package dev.distlock.migration;

import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;

import dev.distlock.manual.OrderService;
import dev.distlock.support.Docs;
import dev.distlock.support.Instance;
import org.junit.jupiter.api.Test;
import org.redisson.Redisson;
import org.redisson.api.RLock;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;

import static dev.distlock.support.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatException;

class RedissonTests extends MigrationTestCase {

	private final RedissonClient redisson = connect();

	private final Instance between = this.rig.own(new Instance(Docs.on(this.redis, page("Redisson")), (context) -> {
		context.registerBean(DoublyLockedPayments.class, () -> new DoublyLockedPayments(connect(), this.turns));
	})).warmedUp();

	private final Instance fresh = start(page("Redisson"), OrderService.class);

	private RedissonClient connect() {
		Config config = new Config().setThreads(1).setNettyThreads(2);
		config.useSingleServer().setAddress("redis://127.0.0.1:" + this.redis.port()).setConnectionMinimumIdleSize(1);
		RedissonClient client = Redisson.create(config);
		this.rig.own(() -> client.shutdown(0, 5, TimeUnit.SECONDS));
		return client;
	}

	private void payWithRedisson() {
		RLock lock = this.redisson.getLock("order:42");
		if (lock.tryLock()) {
			try {
				this.turns.write();
			}
			finally {
				lock.unlock();
			}
		}
	}

	private void payWithBoth() {
		this.between.bean(DoublyLockedPayments.class).pay(42);
	}

	private void payWithOurs() {
		this.fresh.bean(OrderService.class).pay(42);
	}

	@Test
	void duringTheFirstDeployRedissonsLockMakesThemTakeTurns() throws Exception {
		assertThat(this.turns.entersBeside(this::payWithBoth, this::payWithRedisson)).isFalse();
		AtomicReference<Future<Boolean>> waiter = new AtomicReference<>();
		this.turns.during(this::payWithRedisson, () -> {
			waiter.set(this.rig.async(() -> this.turns.attempt(this::payWithBoth)));
			eventually().until(() -> !this.redis.call((it) -> it.pubsubChannels("redisson*")).isEmpty());
			assertThat(waiter.get()).isNotDone();
		});
		assertThat(waiter.get().get()).isTrue();
		this.turns.assertTakenInARace(this::payWithRedisson, this::payWithBoth);
	}

	@Test
	void duringTheSecondDeployOurLockMakesThemTakeTurns() throws Exception {
		this.turns.assertTaken(this::payWithBoth, this::payWithOurs);
	}

	@Test
	void singleDeployLetsBothIn() {
		assertThat(this.turns.entersBeside(this::payWithRedisson, this::payWithOurs)).isTrue();
	}

	@Test
	void redissonFailsOnAKeyThatWeHold() {
		this.turns.during(this::payWithOurs,
				() -> assertThatException().isThrownBy(() -> this.redisson.getLock("lock:order:42").tryLock())
					.withStackTraceContaining("WRONGTYPE"));
	}

}
