package dev.distlock.internal.engine;

import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.stream.IntStream;

import dev.distlock.LockBusyException;
import dev.distlock.LockUnavailableException;
import dev.distlock.internal.store.AcquireResult;
import dev.distlock.internal.store.HoldId;
import dev.distlock.internal.store.Mode;
import dev.distlock.internal.store.StoreException.Kind;
import org.junit.jupiter.api.Test;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

/** Deadlines and orders of events that a real clock cannot produce on demand. */
class ScheduleTests extends ManualEngineCase {

	private static final AcquireResult QUEUED = new AcquireResult.Refused("rival", Duration.ofMillis(500), true);

	private static final AcquireResult REFUSED = new AcquireResult.Refused("rival", Duration.ofMillis(500), false);

	@Test
	void leaseCountsFromBeforeTheSendLessADriftMargin() {
		CompletableFuture<Hold> waiter = ask(POLICY, 3000);
		this.timer.advance(1500);
		this.store.acquires.remove().answer(AcquireResult.WON);
		this.timer.pause(28_190);
		assertThat(waiter.join().isHeld()).isTrue();
		this.timer.pause(10);
		assertThat(waiter.join().isHeld()).isFalse();
	}

	@Test
	void outageNeedsTwoSecondsOfFailedProbesAndEndsWithOneAnswer() {
		CompletableFuture<Boolean> cutOff = this.engine.isCutOffFrom(List.of("key"), Mode.EXCLUSIVE);
		failProbes(7);
		assertThat(cutOff).isNotDone();
		failProbes(1);
		assertThat(cutOff).isCompletedWithValue(true);
		assertThat(ask(POLICY, 1900)).isCompletedExceptionally();
		assertThat(this.store.acquires).isEmpty();
		this.timer.advance(250);
		this.store.probes.remove().complete(true);
		assertThat(ask(POLICY, 0)).isNotDone();
		this.timer.advance(1000);
		assertThat(this.store.probes).isEmpty();
	}

	@Test
	void pauseOfThisProcessIsNoOutage() {
		CompletableFuture<Boolean> cutOff = this.engine.isCutOffFrom(List.of("key"), Mode.EXCLUSIVE);
		this.timer.pause(10_000);
		failProbes(1);
		this.timer.advance(250);
		this.store.probes.remove().complete(true);
		assertThat(cutOff).isCompletedWithValue(false);
	}

	private void failProbes(int count) {
		for (int i = 0; i < count; i++) {
			this.timer.advance(250);
			this.store.probes.remove().complete(false);
		}
	}

	@Test
	void renewalThatADowngradeOvertakesIsNoLoss() {
		Hold hold = hold(POLICY);
		this.timer.advance(11_000);
		CompletableFuture<?> shared = CompletableFuture.runAsync(() -> hold.shareAs(List.of(Mode.READER)));
		await().until(() -> !this.store.swaps.isEmpty());
		this.store.renewals.remove().answer(false);
		HoldId reader = this.store.swaps.remove().answer(true);
		shared.join();
		this.timer.advance(1);
		assertThat(this.store.renewals.remove().answer(true)).isEqualTo(reader);
		assertThat(hold.isHeld()).isTrue();
	}

	@Test
	void resumeThatAnEarlierTryOvertakesIsUnavailableAndNotLost() {
		HoldId marker = HoldId.of("handed-over", "0".repeat(32), 1, Mode.EXCLUSIVE);
		Caller caller = Calls.caller(this.engine);
		Supplier<CompletableFuture<Hold>> resume = () -> CompletableFuture
			.supplyAsync(() -> this.engine.resume("key", marker, POLICY, caller));
		CompletableFuture<Hold> first = resume.get();
		nextSwap().answer(true);
		Hold.giveBack(List.of(first.join()));
		assertThat(nextSwap().answer(true)).isEqualTo(marker);
		CompletableFuture<Hold> second = resume.get();
		assertThat(nextSwap().answer(true)).isEqualTo(marker);
		nextSwap().answer(false);
		assertThat(second).failsWithin(Duration.ofSeconds(10))
			.withThrowableThat()
			.withCauseInstanceOf(LockUnavailableException.class);
	}

	private ManualStore.Call<Boolean> nextSwap() {
		return await().until(this.store.swaps::poll, Objects::nonNull);
	}

	@Test
	void renewalCountsFromBeforeItsSend() {
		Hold hold = hold(POLICY);
		this.timer.advance(9700);
		this.timer.advance(1500);
		this.store.renewals.remove().answer(true);
		this.timer.pause(28_100);
		assertThat(hold.isHeld()).isTrue();
		this.timer.pause(100);
		assertThat(hold.isHeld()).isFalse();
	}

	@Test
	void expiryIsNoticedOnceWhileARenewalHangsAndIsFinal() {
		Hold hold = hold(POLICY);
		AtomicInteger told = new AtomicInteger();
		hold.watch(told::incrementAndGet);
		this.timer.advance(29_700);
		assertThat(told).hasValue(1);
		this.store.renewals.remove().answer(true);
		assertThat(hold.isHeld()).isFalse();
		assertThat(Calls.release(hold)).isCompletedWithValueMatching(Objects::nonNull);
		assertThat(told).hasValue(1);
	}

	@Test
	void renewalAnsweredAfterTheDeadlineDoesNotReviveTheLease() {
		Hold hold = hold(POLICY);
		this.timer.advance(10_000);
		this.timer.pause(20_000);
		this.store.renewals.remove().answer(true);
		assertThat(hold.isHeld()).isFalse();
	}

	@Test
	void keyThatMayLastToItsMinimumForWorkThatNeverStartedIsCleanedUpPastItsLease() {
		Hold hold = hold(new HoldPolicy(Duration.ofSeconds(30), Duration.ofHours(1), null, Mode.EXCLUSIVE));
		CompletableFuture<?> secured = hold.secureMinimum(Duration.ZERO);
		this.store.renewals.remove().fail(Kind.UNKNOWN);
		assertThat(secured).isCompletedExceptionally();
		Hold.giveBack(List.of(hold));
		for (int second = 0; second < 60; second++) {
			this.store.releases.remove().fail(Kind.NOT_RUN);
			this.timer.advance(1000);
		}
		assertThat(this.store.releases.element().time()).isZero();
		this.store.releases.remove().answer(true);
		this.timer.advance(5000);
		assertThat(this.store.releases).isEmpty();
	}

	@Test
	void failedRenewalIsRetried() {
		Hold hold = hold(POLICY);
		this.timer.advance(10_000);
		this.store.renewals.remove().fail(Kind.UNKNOWN);
		this.timer.advance(250);
		this.store.renewals.remove().answer(true);
		this.timer.advance(25_000);
		assertThat(hold.isHeld()).isTrue();
	}

	@Test
	void lastRenewalStopsAtTheMaximumHoldTime() {
		Hold hold = hold(new HoldPolicy(POLICY.lease(), Duration.ZERO, Duration.ofSeconds(35), Mode.EXCLUSIVE));
		this.timer.advance(10_000);
		assertThat(this.store.renewals.element().time()).isBetween(Duration.ofSeconds(25), Duration.ofSeconds(26));
		this.store.renewals.remove().answer(true);
		this.timer.advance(24_000);
		assertThat(hold.isHeld()).isTrue();
		this.timer.advance(1000);
		assertThat(hold.isHeld()).isFalse();
		assertThat(hold.loss().reason()).contains("maximum hold time");
		assertThat(this.store.renewals).isEmpty();
	}

	@Test
	void winThatArrivesAfterItsLeaseIsUndoneAndRetriedWithANewId() {
		CompletableFuture<Hold> waiter = ask(POLICY, 60_000);
		this.timer.pause(30_000);
		HoldId late = this.store.acquires.remove().answer(AcquireResult.WON);
		assertThat(waiter).isNotDone();
		assertThat(this.store.releases.remove().id()).isEqualTo(late);
		this.timer.advance(150);
		assertThat(this.store.acquires.remove().id()).isNotEqualTo(late);
	}

	@Test
	void wakeUpGrantsNothingAndIsNotLostDuringACommand() {
		CompletableFuture<Hold> waiter = ask(POLICY, 3000);
		this.store.listener.wake("key");
		HoldId id = this.store.acquires.remove().answer(QUEUED);
		assertThat(waiter).isNotDone();
		assertThat(this.store.acquires.remove().answer(AcquireResult.WON)).isEqualTo(id);
		assertThat(waiter).isCompleted();
	}

	@Test
	void winForACallerThatHasLeftGoesToTheNext() {
		CompletableFuture<Hold> first = ask(POLICY, 3000);
		CompletableFuture<Hold> second = ask(POLICY, 3000);
		first.cancel(false);
		this.store.acquires.remove().answer(AcquireResult.WON);
		assertThat(second).isCompleted();
	}

	@Test
	void winForNobodyIsReleasedAndLeavesNothingBehind() {
		ask(POLICY, 3000).cancel(false);
		HoldId id = this.store.acquires.remove().answer(AcquireResult.WON);
		assertThat(this.store.releases.remove().answer(true)).isEqualTo(id);
		assertThat(this.engine.isIdle()).isTrue();
		assertThat(this.timer.pending()).isZero();
	}

	@Test
	void keyThatIsBeingGivenBackIsNotBusy() {
		Hold.giveBack(List.of(hold(POLICY)));
		CompletableFuture<Hold> waiter = ask(POLICY, 0);
		assertThat(waiter).isNotDone();

		this.store.releases.remove().answer(true);
		this.store.acquires.remove().answer(AcquireResult.WON);

		assertThat(waiter).isCompleted();
	}

	@Test
	void idThatMayStillBeWrittenIsReleasedAfterASplitVote() {
		ask(POLICY, 3000);
		HoldId unanswered = this.store.acquires.remove().fail(Kind.UNKNOWN);
		this.timer.advance(150);

		this.store.acquires.remove()
			.answer(new AcquireResult.Split(Duration.ofMillis(30), (AcquireResult.Refused) REFUSED));

		assertThat(this.store.releases.remove().id()).isEqualTo(unanswered);
	}

	@Test
	void busyNeedsARefusalFromTheEndOfTheWait() {
		CompletableFuture<Hold> waiter = ask(POLICY, 200);
		this.store.acquires.remove().answer(QUEUED);
		this.timer.advance(200);
		assertThat(waiter).isNotDone();
		this.store.acquires.remove().answer(REFUSED);
		assertThatThrownBy(() -> waiter.getNow(null)).hasCauseInstanceOf(LockBusyException.class);
	}

	@Test
	void waitEndsAsUnavailableIfTheStoreFallsSilent() {
		CompletableFuture<Hold> waiter = ask(POLICY, 200);
		this.store.acquires.remove().answer(QUEUED);
		this.timer.advance(2200);
		assertThatThrownBy(() -> waiter.getNow(null)).hasCauseInstanceOf(LockUnavailableException.class);
	}

	@Test
	void refusalSentBeforeACallerCameDoesNotMakeItBusy() {
		ask(POLICY, 0);
		this.timer.advance(1);
		CompletableFuture<Hold> later = ask(POLICY, 0);
		this.store.acquires.remove().answer(REFUSED);
		this.store.acquires.remove().answer(AcquireResult.WON);
		assertThat(later).isCompleted();
	}

	@Test
	void doubtfulCommandIsCleanedUpForALease() {
		ask(POLICY, 0);
		HoldId id = this.store.acquires.remove().fail(Kind.UNKNOWN);
		for (int second = 0; second < 30; second++) {
			assertThat(this.store.releases.remove().answer(false)).isEqualTo(id);
			this.timer.advance(1000);
		}
		this.store.releases.remove().answer(false);
		this.store.probes.remove().complete(true);
		this.timer.advance(250);
		assertThat(this.timer.pending()).isZero();
	}

	@Test
	void failedReleaseIsNoLossStopsRenewalAndIsRepeatedUntilAnswered() {
		CompletableFuture<Loss> loss = Calls.release(hold(POLICY));
		this.store.releases.remove().fail(Kind.UNKNOWN);
		assertThat(loss).isCompletedWithValue(null);
		this.timer.advance(50);
		this.store.releases.remove().answer(false);
		assertThat(this.timer.pending()).isZero();
	}

	@Test
	void localHandOffInheritsTheDeadline() {
		Hold first = hold(POLICY);
		CompletableFuture<Hold> second = ask(POLICY, 3000);
		this.timer.advance(9);
		Calls.release(first);
		assertThat(this.store.releases).isEmpty();
		assertThat(second).isCompleted();
		this.timer.pause(29_690);
		assertThat(second.join().isHeld()).isFalse();
	}

	@Test
	void localHandOffWindowNeverRestarts() {
		Hold first = hold(POLICY);
		CompletableFuture<Hold> second = ask(POLICY, 3000);
		CompletableFuture<Hold> third = ask(POLICY, 3000);
		this.timer.advance(6);
		Calls.release(first);
		this.timer.advance(6);
		Calls.release(second.getNow(null));
		assertThat(third).isNotDone();
		assertThat(this.store.releases).hasSize(1);
	}

	@Test
	void leaseWithAMaximumIsNeverPassed() {
		HoldPolicy timed = new HoldPolicy(POLICY.lease(), Duration.ZERO, Duration.ofMinutes(1), Mode.EXCLUSIVE);
		Hold first = hold(timed);
		CompletableFuture<Hold> second = ask(timed, 3000);
		Calls.release(first);
		assertThat(second).isNotDone();
	}

	@Test
	void timeSpentInASlowCommandCountsTowardsTheBound() {
		CompletableFuture<Hold> waiter = ask(POLICY, 100);
		this.timer.pause(2000);
		this.store.acquires.remove().fail(Kind.UNKNOWN);
		this.timer.advance(100);
		assertThatThrownBy(() -> waiter.getNow(null)).hasCauseInstanceOf(LockUnavailableException.class);
	}

	@Test
	void shutdownWaitsForACommandThatMayStillWin() {
		CompletableFuture<Hold> waiter = ask(POLICY, 3000);
		CompletableFuture<?> drained = this.engine.drain();
		this.store.acquires.remove().answer(AcquireResult.WON);
		Calls.release(waiter.getNow(null));
		assertThat(drained).isNotDone();
		this.store.releases.remove().answer(true);
		assertThat(drained).isCompleted();
	}

	@Test
	void longLeaseWonForACallerThatHasLeftIsNotUsedForAShorterOne() {
		CompletableFuture<Hold> first = ask(POLICY, 3000);
		ask(new HoldPolicy(Duration.ofSeconds(1), Duration.ZERO, null, Mode.EXCLUSIVE), 3000);
		first.cancel(false);
		HoldId id = this.store.acquires.remove().answer(AcquireResult.WON);
		assertThat(this.store.releases.remove().id()).isEqualTo(id);
		assertThat(this.store.acquires.remove().id()).isNotEqualTo(id);
	}

	@Test
	void cleanUpKeepsToTheBudgetAndYieldsToWaiters() {
		IntStream.range(0, 1000).forEach((i) -> Calls.acquire(this.engine, "key" + i, POLICY, Duration.ZERO));
		List.copyOf(this.store.acquires).forEach((call) -> call.fail(Kind.UNKNOWN));
		this.store.acquires.clear();
		ask(POLICY, 60_000);
		this.store.acquires.remove().fail(Kind.NOT_RUN);
		this.timer.advance(200);
		assertThat(this.store.acquires).hasSize(1);
		assertThat(this.store.releases).hasSizeBetween(80, 90);
	}

	@Test
	void splitVoteIsRetriedWithANewIdEvenWithAZeroWait() {
		CompletableFuture<Hold> waiter = ask(POLICY, 0);
		HoldId first = this.store.acquires.remove()
			.answer(new AcquireResult.Split(Duration.ofMillis(30), (AcquireResult.Refused) REFUSED));
		assertThat(this.store.acquires).isEmpty();
		this.timer.advance(30);
		assertThat(this.store.acquires.remove().answer(AcquireResult.WON)).isNotEqualTo(first);
		assertThat(waiter).isCompleted();
	}

	@Test
	void waitersThatUseUpTheBudgetDoNotStarveARelease() {
		Calls.release(hold(POLICY));
		IntStream.range(0, 1000).forEach((i) -> Calls.acquire(this.engine, "key" + i, POLICY, Duration.ofMinutes(1)));
		List.copyOf(this.store.acquires).forEach((call) -> call.fail(Kind.NOT_RUN));
		this.timer.advance(200);
		this.store.releases.remove().fail(Kind.NOT_RUN);
		this.timer.advance(100);
		assertThat(this.store.releases).hasSize(1);
	}

	private CompletableFuture<Hold> ask(HoldPolicy policy, long waitMillis) {
		return Calls.acquire(this.engine, "key", policy, Duration.ofMillis(waitMillis));
	}

	private Hold hold(HoldPolicy policy) {
		CompletableFuture<Hold> waiter = ask(policy, 0);
		this.store.acquires.remove().answer(AcquireResult.WON);
		return waiter.getNow(null);
	}

}
