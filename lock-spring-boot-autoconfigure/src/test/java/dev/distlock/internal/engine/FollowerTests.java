package dev.distlock.internal.engine;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;

import dev.distlock.internal.store.AcquireOptions;
import dev.distlock.internal.store.AcquireResult;
import dev.distlock.internal.store.HoldId;
import dev.distlock.internal.store.Mode;
import dev.distlock.internal.store.StoreException.Kind;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

import static org.assertj.core.api.Assertions.assertThat;

/** Keys and fencing tokens that come with the command for another key. */
class FollowerTests {

	private static final HoldPolicy TERMS = new HoldPolicy(Duration.ofSeconds(30), Duration.ZERO, null, Mode.EXCLUSIVE);

	private final ManualTimer timer = new ManualTimer();

	private final ManualStore store = new ManualStore();

	private final LockEngine engine = new LockEngine(this.store, this.timer,
			new EngineSettings("me", Duration.ofSeconds(2), Duration.ofMillis(10)));

	@BeforeEach
	void start() {
		this.store.together = true;
		this.engine.start();
	}

	@Test
	void followerKeepsLocalCallersOutAndItsLeaseCountsFromTheSend() {
		CompletableFuture<Hold> waiter = ask("a", false, "b", "c");
		this.timer.advance(1500);
		this.store.acquires.remove().answer(new AcquireResult.Won(1, 0));
		List<Hold> followers = waiter.getNow(null).followers();

		assertThat(followers).extracting(Hold::key).containsExactly("b");
		assertThat(ask("b", false)).isNotDone();
		assertThat(this.store.acquires).isEmpty();
		this.timer.pause(28_190);
		assertThat(followers.get(0).isHeld()).isTrue();
		this.timer.pause(10);
		assertThat(followers.get(0).isHeld()).isFalse();
	}

	@Test
	void keyThatACallerHereWantsIsNoFollower() {
		assertThat(this.engine.canFollow("a", TERMS, "b")).isTrue();
		ask("b", false);
		assertThat(this.engine.canFollow("a", TERMS, "b")).isFalse();
	}

	@Test
	void followersOfACommandWithNoAnswerAreReleasedAndNotAskedForAgain() {
		ask("a", false, "b", "c");
		this.store.acquires.remove().fail(Kind.UNKNOWN);
		this.store.releases.element().answer(true);
		assertThat(released()).containsExactlyElementsOf(followerTokens());
		this.timer.advance(200);

		assertThat(this.store.approaches.get(1).further()).isEmpty();
	}

	@Test
	void followersOfACommandWithNoAnswerCostOneRetryAndAllGoOnceTheStoreAnswers() {
		ask("a", false, IntStream.range(0, 249).mapToObj((i) -> "b" + i).toArray(String[]::new));
		this.store.acquires.remove().fail(Kind.UNKNOWN);
		this.store.releases.remove().fail(Kind.UNKNOWN);
		this.timer.advance(200);
		assertThat(this.store.releases).hasSize(1);

		this.store.releases.element().answer(true);
		assertThat(released()).hasSize(249).doesNotHaveDuplicates();
	}

	@Test
	void eachFollowerIsReleasedAgainInCaseItsCommandComesLate() {
		ask("a", false, "b", "c");
		this.store.acquires.remove().fail(Kind.UNKNOWN);
		for (int round = 0; round < 3; round++) {
			assertThat(List.of(this.store.releases.remove().answer(false), this.store.releases.remove().answer(false)))
				.containsExactlyInAnyOrderElementsOf(followerTokens());
			assertThat(this.store.releases).isEmpty();
			this.timer.advance(1000);
		}
	}

	@Test
	void nextWaiterGetsNeitherTheFollowersNorTheFencingTokenOfOneThatLeft() {
		CompletableFuture<Hold> gone = ask("a", true, "b", "c");
		CompletableFuture<Hold> next = ask("a", true, "d");
		gone.cancel(false);
		this.store.acquires.remove().answer(new AcquireResult.Won(2, 7));

		assertThat(next.getNow(null).followers()).isEmpty();
		assertThat(next.getNow(null).fencingToken()).isZero();
		assertThat(released()).containsExactlyElementsOf(followerTokens());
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
		CompletableFuture<Hold> first = ask("a", true);
		CompletableFuture<Hold> second = ask("a", true);
		this.store.acquires.remove().answer(new AcquireResult.Won(0, 7));
		assertThat(first.getNow(null).fencingToken()).isEqualTo(7);
		first.getNow(null).release(true);

		assertThat(second.getNow(null).fencingToken()).isZero();
	}

	private List<HoldId> followerTokens() {
		List<HoldId> tokens = this.store.approaches.get(0).further().stream().map(AcquireOptions.Further::id).toList();
		assertThat(tokens).hasSize(2);
		return tokens;
	}

	private List<HoldId> released() {
		return this.store.releases.stream().map(ManualStore.Call::token).toList();
	}

	private CompletableFuture<Hold> ask(String key, boolean fenced, String... followers) {
		return this.engine.acquire(key, TERMS, new Extras(fenced, List.of(followers)), Duration.ofMinutes(5),
				new Caller("test", false, null, Duration.ZERO, this.timer));
	}

}
