package dev.distlock.internal.engine;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;

import dev.distlock.internal.store.AcquireResult;
import dev.distlock.internal.store.HoldId;
import dev.distlock.internal.store.Mode;
import dev.distlock.internal.store.StoreException.Kind;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

import static org.assertj.core.api.Assertions.assertThat;

/** A waiter that starts on the store's message, which can come at any time or never. */
class HandOffTests {

	private static final Duration LEASE = Duration.ofSeconds(30);

	private static final HoldPolicy POLICY = policy(LEASE);

	private static final AcquireResult QUEUED = new AcquireResult.Refused("rival", Duration.ofMillis(500), true);

	private final ManualTimer timer = new ManualTimer();

	private final ManualStore store = new ManualStore();

	private final LockEngine engine = new LockEngine(this.store, this.timer,
			new EngineSettings("me", Duration.ofSeconds(2), Duration.ofMillis(10)));

	private CompletableFuture<Hold> waiter;

	private HoldId id;

	@BeforeEach
	void queue() {
		this.engine.start();
		this.waiter = ask(POLICY);
		this.id = this.store.acquires.remove().answer(QUEUED);
	}

	@Test
	void waiterThatSaidReadyStartsWithNoFurtherCommand() {
		sayReady();
		grant();

		assertThat(this.waiter.getNow(null).id()).isEqualTo(this.id);
		this.timer.advance(1000);
		assertThat(this.store.acquires).isEmpty();
	}

	@Test
	void lateMessageLeavesALeaseThatCountsFromTheIdsFirstSend() {
		heartbeats(6);
		sayReady();
		this.timer.advance(400);
		grant();

		this.timer.pause(29_690 - 3400);
		assertThat(this.waiter.getNow(null).isHeld()).isTrue();
		this.timer.pause(10);
		assertThat(this.waiter.getNow(null).isHeld()).isFalse();
	}

	@Test
	void messageAfterAThirdOfTheLeaseIsCheckedWithTheStore() {
		sayReady();
		this.timer.pause(10_000);
		grant();

		assertThat(this.waiter).isNotDone();
		this.store.acquires.remove().answer(QUEUED);
		assertThat(this.waiter).isNotDone();
	}

	@Test
	void repeatedMessageLetsNobodyElseIn() {
		sayReady();
		grant();
		CompletableFuture<Hold> second = ask(POLICY);
		grant();
		this.timer.advance(20);
		Calls.release(this.waiter.getNow(null));
		grant();
		this.store.releases.remove().answer(true);
		HoldId later = this.store.acquires.remove().answer(QUEUED);
		this.store.listener.next("key");
		grant();

		assertThat(later).isNotEqualTo(this.id);
		assertThat(second).isNotDone();
	}

	@Test
	void lostMessageIsMadeUpForByTheHeartbeat() {
		sayReady();
		this.timer.advance(500);
		this.store.acquires.remove().answer(AcquireResult.WON);

		assertThat(this.waiter.getNow(null).id()).isEqualTo(this.id);
	}

	@Test
	void messageThatCrossesAHeartbeatWaitsForAnAnswer() {
		sayReady();
		this.timer.advance(500);
		grant();
		assertThat(this.waiter).isNotDone();

		this.store.acquires.remove().answer(QUEUED);
		this.store.acquires.remove().answer(AcquireResult.WON);
		assertThat(this.waiter.getNow(null).isHeld()).isTrue();
	}

	@Test
	void messageAfterAFailedCommandIsCheckedWithTheStore() {
		sayReady();
		this.timer.advance(500);
		this.store.acquires.remove().fail(Kind.UNKNOWN);
		grant();

		assertThat(this.waiter).isNotDone();
		assertThat(this.store.acquires).hasSize(1);
	}

	@Test
	void waiterThatLeftReleasesItsIdAndItsSuccessorIgnoresTheMessage() {
		sayReady();
		this.waiter.cancel(false);
		assertThat(this.store.releases.remove().answer(true)).isEqualTo(this.id);

		CompletableFuture<Hold> successor = ask(POLICY);
		this.store.acquires.remove().answer(QUEUED);
		this.store.listener.next("key");
		grant();
		assertThat(successor).isNotDone();
	}

	@Test
	void leaseAskedForByAWaiterThatLeftIsNotUsedForAShorterOne() {
		CompletableFuture<Hold> shorter = ask(policy(Duration.ofSeconds(1)));
		sayReady();
		this.waiter.cancel(false);
		grant();

		assertThat(shorter).isNotDone();
		assertThat(this.store.acquires.remove().answer(QUEUED)).isNotEqualTo(this.id);
		assertThat(this.store.releases.remove().id()).isEqualTo(this.id);
	}

	@Test
	void shutdownWaitsForTheReleaseOfAReplacedId() {
		CompletableFuture<Hold> shorter = ask(policy(Duration.ofSeconds(1)));
		sayReady();
		this.waiter.cancel(false);
		CompletableFuture<?> drained = this.engine.drain();
		this.store.acquires.remove().answer(new AcquireResult.Refused("rival", Duration.ofMillis(500), false));
		assertThat(shorter).isCompletedExceptionally();
		assertThat(drained).isNotDone();
		assertThat(this.store.releases.remove().answer(true)).isEqualTo(this.id);
		assertThat(drained).isDone();
	}

	@Test
	void leaseAskedForByAWaiterThatLeftIsNotTakenForALongerOne() {
		CompletableFuture<Hold> longer = ask(policy(Duration.ofSeconds(31)));
		sayReady();
		this.waiter.cancel(false);
		grant();

		assertThat(longer).isNotDone();
		assertThat(this.store.acquires.remove().time()).hasSeconds(31);
	}

	@Test
	void waiterThatIsFrozenAfterSayingReadyDoesNotStartOnALeaseThatHasRunOut() {
		sayReady();
		this.timer.pause(30_000);
		grant();

		this.store.acquires.remove().answer(QUEUED);
		assertThat(this.waiter).isNotDone();
	}

	@Test
	void waiterBehindOneThatDiedAfterSayingReadyKeepsItsPlaceUntilThatLeaseEnds() {
		sayReady();
		heartbeats(60);
		assertThat(this.waiter).isNotDone();

		this.timer.advance(500);
		assertThat(this.store.acquires.remove().answer(AcquireResult.WON)).isEqualTo(this.id);
		assertThat(this.waiter.getNow(null).isHeld()).isTrue();
	}

	@Test
	void olderHolderOnlyReservesTheKeySoItsWakeUpIsAnsweredWithAClaim() {
		sayReady();
		this.store.listener.wake("key");
		assertThat(this.waiter).isNotDone();

		this.store.acquires.remove().answer(AcquireResult.WON);
		assertThat(this.waiter.getNow(null).isHeld()).isTrue();
	}

	@Test
	void waiterThatNeverSaidReadyClaimsTheKeyAsAnOlderOneDoes() {
		grant();

		assertThat(this.waiter).isNotDone();
		assertThat(this.store.acquires.remove().id()).isEqualTo(this.id);
	}

	@Test
	void readersAndTimedHoldsNeverSayReady() {
		for (HoldPolicy policy : new HoldPolicy[] { new HoldPolicy(LEASE, Duration.ZERO, null, Mode.READER),
				new HoldPolicy(LEASE, Duration.ofSeconds(1), null, Mode.EXCLUSIVE),
				new HoldPolicy(LEASE, Duration.ZERO, LEASE, Mode.EXCLUSIVE) }) {
			this.waiter.cancel(false);
			this.waiter = ask(policy);
			this.store.acquires.remove().answer(QUEUED);
			this.store.listener.next("key");
		}

		assertThat(this.store.readies).isEmpty();
	}

	private void sayReady() {
		this.store.listener.next("key");
		ManualStore.Call<Boolean> ready = this.store.readies.remove();
		assertThat(ready.id()).isEqualTo(this.id);
		assertThat(ready.time()).isEqualTo(LEASE);
	}

	private void grant() {
		this.store.listener.granted("key", this.id.text(), LEASE);
	}

	private void heartbeats(int count) {
		for (int i = 0; i < count; i++) {
			this.timer.advance(500);
			assertThat(this.store.acquires.remove().answer(QUEUED)).isEqualTo(this.id);
		}
	}

	private CompletableFuture<Hold> ask(HoldPolicy policy) {
		return Calls.acquire(this.engine, "key", policy, Duration.ofMinutes(5));
	}

	private static HoldPolicy policy(Duration lease) {
		return new HoldPolicy(lease, Duration.ZERO, null, Mode.EXCLUSIVE);
	}

}
