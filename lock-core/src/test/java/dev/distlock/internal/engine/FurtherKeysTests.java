package dev.distlock.internal.engine;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import dev.distlock.internal.store.AcquireOptions;
import dev.distlock.internal.store.AcquireResult;
import dev.distlock.internal.store.HoldId;
import dev.distlock.internal.store.StoreException.Kind;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

import static org.assertj.core.api.Assertions.assertThat;

/** Keys and fencing tokens that come with the command for another key. */
class FurtherKeysTests extends ManualEngineCase {

	@BeforeEach
	void takeKeysTogether() {
		this.store.together = true;
	}

	@Test
	void furtherKeyKeepsLocalCallersOutAndItsLeaseCountsFromTheSend() {
		CompletableFuture<List<Hold>> waiter = ask("a", false, "b", "c");
		this.timer.advance(1500);
		this.store.acquires.remove().answer(new AcquireResult.Won(1, 0));
		List<Hold> holds = waiter.getNow(null);

		assertThat(holds).extracting(Hold::key).containsExactly("a", "b");
		assertThat(ask("b", false)).isNotDone();
		assertThat(this.store.acquires).isEmpty();
		this.timer.pause(28_190);
		assertThat(holds.get(1).isHeld()).isTrue();
		this.timer.pause(10);
		assertThat(holds.get(1).isHeld()).isFalse();
	}

	@Test
	void keyThatACallerHereWantsIsNoFurtherKey() {
		ask("c", false);

		ask("a", false, "b", "c", "d");

		assertThat(this.store.options.get(1).further()).extracting(AcquireOptions.Further::key).containsExactly("b");
	}

	@Test
	void furtherKeysOfACommandWithNoAnswerAreReleasedAndNotAskedForAgain() {
		ask("a", false, "b", "c");
		this.store.acquires.remove().fail(Kind.UNKNOWN);
		this.store.releases.element().answer(true);
		assertThat(released()).containsExactlyElementsOf(furtherIds());
		this.timer.advance(200);

		assertThat(this.store.options.get(1).further()).isEmpty();
	}

	@Test
	void furtherKeysOfACommandWithNoAnswerCostOneRetryAndAllGoOnceTheStoreAnswers() {
		ask("a", false, IntStream.range(0, 249).mapToObj((i) -> "b" + i).toArray(String[]::new));
		this.store.acquires.remove().fail(Kind.UNKNOWN);
		this.store.releases.remove().fail(Kind.UNKNOWN);
		this.timer.advance(200);
		assertThat(this.store.releases).hasSize(1);

		this.store.releases.element().answer(true);
		assertThat(released()).hasSize(249).doesNotHaveDuplicates();
	}

	@Test
	void eachFurtherKeyIsReleasedAgainInCaseItsCommandComesLate() {
		ask("a", false, "b", "c");
		this.store.acquires.remove().fail(Kind.UNKNOWN);
		for (int round = 0; round < 3; round++) {
			assertThat(List.of(this.store.releases.remove().answer(false), this.store.releases.remove().answer(false)))
				.containsExactlyInAnyOrderElementsOf(furtherIds());
			assertThat(this.store.releases).isEmpty();
			this.timer.advance(1000);
		}
	}

	@Test
	void nextWaiterGetsNeitherTheFurtherKeysNorTheFencingTokenOfOneThatLeft() {
		CompletableFuture<List<Hold>> gone = ask("a", true, "b", "c");
		CompletableFuture<List<Hold>> next = ask("a", true, "d");
		gone.cancel(false);
		this.store.acquires.remove().answer(new AcquireResult.Won(2, 7));

		assertThat(next.getNow(null)).hasSize(1);
		assertThat(next.getNow(null).get(0).fencingToken()).isZero();
		assertThat(released()).containsExactlyElementsOf(furtherIds());
	}

	@Test
	void furtherKeysOfACallerThatLeftAreReleasedBeforeTheNextCallerCanAskForThem() {
		CompletableFuture<List<Hold>> gone = ask("a", false, "b", "c");
		CompletableFuture<List<HoldId>> releasedBeforeItsGrant = ask("a", false, "b").thenApply((holds) -> released());
		gone.cancel(false);

		this.store.acquires.remove().answer(new AcquireResult.Won(2, 0));

		assertThat(releasedBeforeItsGrant).isCompletedWithValue(furtherIds());
	}

	@Test
	void waiterKeepsItsPlaceInTheQueueWhileACallerHereHoldsItsKeyByAnotherCommand() {
		CompletableFuture<List<Hold>> both = ask("a", false, "b");
		ManualStore.Call<AcquireResult> first = this.store.acquires.remove();
		ask("b", false);
		HoldId queued = this.store.acquires.remove()
			.answer(new AcquireResult.Refused("me", Duration.ofMillis(500), true));
		first.answer(new AcquireResult.Won(1, 0));
		this.timer.advance(20);
		assertThat(this.store.releases).isEmpty();

		Calls.release(both.getNow(null).get(1));
		this.store.releases.remove().answer(true);

		assertThat(this.store.acquires.remove().id()).isEqualTo(queued);
	}

	@Test
	void waiterStillKnowsOfAHolderAfterACallerHereHeldItsKeyByAnotherCommand() {
		CompletableFuture<List<Hold>> both = ask("a", false, "b");
		ManualStore.Call<AcquireResult> first = this.store.acquires.remove();
		Caller waiting = Calls.caller(this.engine);
		this.engine.acquireAll(new HoldRequest(List.of("b"), POLICY, Duration.ofMinutes(5), false, false, waiting));
		this.store.acquires.remove().answer(new AcquireResult.Refused("me", Duration.ofMillis(500), true));
		first.answer(new AcquireResult.Won(1, 0));
		this.timer.advance(20);
		Calls.release(both.getNow(null).get(1));
		this.store.releases.remove().answer(true);

		this.store.acquires.remove().fail(Kind.DENIED);

		assertThat(waiting.knowsOfAHolder()).isTrue();
	}

	@Test
	void shutdownWaitsUntilEveryKeyOfACallerThatLeftHasBeenReleased() {
		ask("a", false, "b", "c").cancel(false);
		CompletableFuture<?> drained = this.engine.drain();
		this.store.acquires.remove().answer(new AcquireResult.Won(2, 0));
		this.store.releases.remove().answer(true);
		this.store.releases.remove().fail(Kind.UNKNOWN);
		assertThat(drained).isNotDone();
		this.store.releases.remove().answer(true);
		assertThat(drained).isDone();
	}

	@Test
	void holderThatAskedForTheShutdownIsNotTheLastWhileACommandOrAReleaseIsOnItsWay() {
		ask("closer", false);
		this.store.acquires.remove().answer(AcquireResult.WON);
		ask("a", false).cancel(false);
		this.engine.drain();
		assertThat(this.engine.holdsOnly((caller) -> true)).isFalse();
		this.store.acquires.remove().answer(AcquireResult.WON);
		assertThat(this.engine.holdsOnly((caller) -> true)).isFalse();
		this.store.releases.remove().answer(true);
		assertThat(this.engine.holdsOnly((caller) -> true)).isTrue();
	}

	@Test
	void fencingTokenOfTheWinIsNotPassedOnWithTheKey() {
		CompletableFuture<List<Hold>> first = ask("a", true);
		CompletableFuture<List<Hold>> second = ask("a", true);
		this.store.acquires.remove().answer(new AcquireResult.Won(0, 7));
		assertThat(first.getNow(null).get(0).fencingToken()).isEqualTo(7);
		Calls.release(first.getNow(null).get(0));

		assertThat(second.getNow(null).get(0).fencingToken()).isZero();
	}

	private List<HoldId> furtherIds() {
		List<HoldId> ids = this.store.options.get(0).further().stream().map(AcquireOptions.Further::id).toList();
		assertThat(ids).hasSize(2);
		return ids;
	}

	private List<HoldId> released() {
		return this.store.releases.stream().map(ManualStore.Call::id).toList();
	}

	private CompletableFuture<List<Hold>> ask(String key, boolean fenced, String... further) {
		List<String> keys = Stream.concat(Stream.of(key), Stream.of(further)).toList();
		return this.engine
			.acquireAll(new HoldRequest(keys, POLICY, Duration.ofMinutes(5), fenced, false, Calls.caller(this.engine)));
	}

}
