package dev.distlock.migration;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.Lock;

import dev.distlock.support.Instance;
import org.junit.jupiter.api.Test;

import org.springframework.beans.factory.UnsatisfiedDependencyException;
import org.springframework.context.annotation.Bean;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.integration.aggregator.AggregatingMessageHandler;
import org.springframework.integration.aggregator.DefaultAggregatingMessageGroupProcessor;
import org.springframework.integration.channel.QueueChannel;
import org.springframework.integration.redis.util.RedisLockRegistry;
import org.springframework.integration.support.MessageBuilder;
import org.springframework.integration.support.locks.DistributedLock;
import org.springframework.integration.support.locks.LockRegistry;
import org.springframework.integration.support.locks.RenewableLockRegistry;
import org.springframework.messaging.Message;
import org.springframework.scheduling.concurrent.ThreadPoolTaskExecutor;

import static dev.distlock.support.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.InstanceOfAssertFactories.LIST;

class SpringIntegrationTests extends MigrationTestCase {

	private static final String KEY = "shop:report";

	private final Instance old = start(List.of(), TheirRegistry.class, ReportWriter.class);

	private final Instance fresh = start(page("Spring Integration"), ReportWriter.class);

	private static Runnable writerOf(Instance app) {
		return app.bean(ReportWriter.class)::writeUnlessBusy;
	}

	@Test
	void oldAndNewInstancesTakeTurns() throws Exception {
		assertLocks(writerOf(this.old), KEY);
		assertLocks(writerOf(this.fresh), KEY);
		this.turns.assertTaken(writerOf(this.old), writerOf(this.fresh));
	}

	@Test
	void spinningWaiterFollowsOurRelease() throws Exception {
		AtomicReference<Future<Boolean>> theirs = new AtomicReference<>();
		this.turns.during(writerOf(this.fresh), () -> {
			long before = this.redis.calls("evalsha");
			theirs.set(this.rig.async(() -> lockAndUnlock(this.old.bean(LockRegistry.class))));
			eventually().until(() -> this.redis.calls("evalsha") > before + 1);
			assertThat(theirs.get()).isNotDone();
		});
		assertThat(theirs.get().get()).isTrue();
	}

	private boolean lockAndUnlock(LockRegistry<?> registry) {
		Lock lock = registry.obtain("report");
		lock.lock();
		try {
			return this.redis.call((it) -> it.exists(KEY));
		}
		finally {
			lock.unlock();
		}
	}

	@Test
	void ourReleasePublishesNothingForASubscribedWaiter() throws Exception {
		RedisLockRegistry subscribing = new RedisLockRegistry(this.old.bean(RedisConnectionFactory.class), "shop");
		subscribing.setRedisLockType(RedisLockRegistry.RedisLockType.PUB_SUB_LOCK);
		long before = this.redis.calls("publish");
		lockAndUnlock(this.fresh.bean(LockRegistry.class));
		assertThat(this.redis.calls("publish")).isEqualTo(before);
		lockAndUnlock(subscribing);
		assertThat(this.redis.calls("publish")).isEqualTo(before + 1);
		subscribing.destroy();
	}

	@Test
	void lockIsRenewedWithNoRenewableRegistry() {
		Instance app = start(page("Spring Integration", "distributed-lock.lease-time=2s"), ReportWriter.class);
		assertThat(app.bean(LockRegistry.class)).isNotInstanceOf(RenewableLockRegistry.class);
		this.turns.during(writerOf(app), () -> {
			long[] last = { Long.MAX_VALUE };
			eventually().alias("the time to live goes up").until(() -> {
				long previous = last[0];
				last[0] = this.redis.<Long>call((it) -> it.pttl(KEY));
				return last[0] > previous;
			});
		});
	}

	@Test
	void keyMustBeAString() {
		assertThatIllegalArgumentException().isThrownBy(() -> this.fresh.bean(LockRegistry.class).obtain(42L))
			.withMessageContaining("String");
	}

	@Test
	void applicationsOwnRegistryWinsWhileItExists() {
		Instance app = start(page("Spring Integration"), TheirRegistry.class, ReportWriter.class);
		assertThat(app.bean(LockRegistry.class)).isInstanceOf(RedisLockRegistry.class);
		this.turns.during(writerOf(app), () -> assertThat(app.holding()).isZero());
	}

	@Test
	void applicationsOwnRegistryMayWrapOurs() {
		Instance app = start(page("Spring Integration"), Wrapper.class, ReportWriter.class);
		assertLocks(writerOf(app), "shop:wrapped-report");
	}

	@Test
	void beanThatNeedsLocksWithATimeToLiveDoesNotStart() {
		assertThatExceptionOfType(UnsatisfiedDependencyException.class)
			.isThrownBy(() -> start(page("Spring Integration"), NeedsATimeToLive.class))
			.withMessageContaining("LockRegistry<org.springframework.integration.support.locks.DistributedLock>");
	}

	@Test
	void beanMayAskForARegistryOfPlainLocks() {
		assertThat(lockAndUnlock(
				start(page("Spring Integration"), NeedsPlainLocks.class).bean(NeedsPlainLocks.class).registry()))
			.isTrue();
	}

	@Test
	void aggregatorFinishesTheMessagesInFlightAtShutdown() {
		Instance app = start(page("Spring Integration", "spring.lifecycle.timeout-per-shutdown-phase=30s"),
				Container.class);
		AggregatingMessageHandler aggregator = new AggregatingMessageHandler(
				new DefaultAggregatingMessageGroupProcessor());
		QueueChannel released = new QueueChannel();
		aggregator.setLockRegistry(app.bean(LockRegistry.class));
		aggregator.setOutputChannel(released);
		CompletableFuture<?> closing = app.bean(Container.class).closing;
		aggregator.setReleaseStrategy((group) -> {
			closing.join();
			return group.size() == 100;
		});
		for (int i = 0; i < 100; i++) {
			Message<Integer> message = MessageBuilder.withPayload(i).setCorrelationId("order").build();
			app.bean(ThreadPoolTaskExecutor.class).submit(() -> aggregator.handleMessage(message));
		}
		app.awaitWaiters(99);
		app.close();
		assertThat(released.clear()).singleElement().extracting(Message::getPayload, LIST).hasSize(100);
	}

	record NeedsATimeToLive(LockRegistry<DistributedLock> registry) {
	}

	record NeedsPlainLocks(LockRegistry<Lock> registry) {
	}

	/** Its threads are drained as a listener container's are. */
	static class Container {

		final CompletableFuture<Boolean> closing = new CompletableFuture<>();

		@Bean
		ThreadPoolTaskExecutor consumers() {
			ThreadPoolTaskExecutor consumers = new ThreadPoolTaskExecutor() {
				@Override
				public void stop(Runnable callback) {
					Container.this.closing.complete(true);
					super.stop(callback);
				}
			};
			consumers.setCorePoolSize(100);
			return consumers;
		}

	}

	static class TheirRegistry {

		@Bean
		RedisLockRegistry lockRegistry(RedisConnectionFactory redis) {
			RedisLockRegistry registry = new RedisLockRegistry(redis, "shop");
			registry.setRedisLockType(RedisLockRegistry.RedisLockType.SPIN_LOCK);
			return registry;
		}

	}

	static class Wrapper {

		@Bean
		LockRegistry<Lock> lockRegistry(LockRegistry<?> ours) {
			return (key) -> ours.obtain("wrapped-" + key);
		}

	}

}
