package dev.distlock.internal.engine;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;

import dev.distlock.LockUnavailableException;
import dev.distlock.internal.store.AcquireOptions;
import dev.distlock.internal.store.AcquireResult;
import org.junit.jupiter.api.Test;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

/** An instance with many waiters. */
class CrowdTests extends ManualEngineCase {

	@Test
	void storeIsToldHowManyKeysAreAwaitedNow() {
		ask("a");
		ask("a").cancel(false);
		ask("b").cancel(false);
		ask("c");
		assertThat(this.store.options).extracting(AcquireOptions::awaitedKeys).containsExactly(1, 2, 2);
		assertThat(this.engine.waiting()).isEqualTo(2);
	}

	@Test
	void pauseDoublesUpToItsLimitWhileOneHoldStaysAndStartsAgainWithTheNext() {
		ask("key");
		assertThat(IntStream.of(1, 1, 1, 1, 1, 1, 2, 2, 2).map(this::pauseAfterRefusalBy)).containsExactly(10, 10, 20,
				40, 50, 50, 10, 10, 20);
	}

	@Test
	void newSubscriptionMakesWaitersPollOneAfterAnother() {
		ask("a");
		ask("b");
		AcquireResult rest = new AcquireResult.Refused("rival", Duration.ofSeconds(20), true);
		this.store.acquires.remove().answer(rest);
		this.store.acquires.remove().answer(rest);
		this.store.listener.subscribed();
		this.timer.advance(0);
		assertThat(this.store.acquires).hasSize(1);
		this.timer.advance(1);
		assertThat(this.store.acquires).hasSize(2);
	}

	@Test
	void callPastTheLimitIsRefusedUntilAWaiterLeaves() {
		HoldRequest request = new HoldRequest(List.of("key"), POLICY, Duration.ofMinutes(1), false, false,
				Calls.caller(this.engine));
		CompletableFuture<List<Hold>> first = this.engine.acquireAll(request);
		IntStream.range(1, Crowd.MOST_WAITERS).forEach((number) -> this.engine.acquireAll(request));
		assertThatThrownBy(() -> ask("other").getNow(null)).hasCauseInstanceOf(LockUnavailableException.class)
			.hasMessageContaining("500000 calls in this instance are waiting");
		first.cancel(false);
		assertThat(ask("other")).isNotDone();
	}

	private int pauseAfterRefusalBy(int holdHash) {
		this.store.acquires.remove()
			.answer(new AcquireResult.Refused("rival", Duration.ofMillis(10), Duration.ofMillis(50), true, holdHash));
		int millis = 0;
		for (; this.store.acquires.isEmpty(); millis++) {
			this.timer.advance(1);
		}
		return millis;
	}

	private CompletableFuture<Hold> ask(String key) {
		return Calls.acquire(this.engine, key, POLICY, Duration.ofMinutes(1));
	}

}
