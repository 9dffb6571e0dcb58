package dev.distlock.contract;

import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;

import dev.distlock.LeaderElection;
import dev.distlock.Lease;
import dev.distlock.LockLostException;
import dev.distlock.LockRequest;
import dev.distlock.LockTemplate;
import dev.distlock.support.Electorate;
import dev.distlock.support.Instance;
import dev.distlock.support.Rig;
import org.junit.jupiter.api.Test;

import static dev.distlock.support.Rig.PATIENCE;
import static dev.distlock.support.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

/** Several keys at once, and leadership. */
public interface SeveralKeysContract {

	Instance first();

	Instance second();

	private static LockRequest keys(String... keys) {
		return LockRequest.of(List.of(keys)).waitTime(PATIENCE);
	}

	@Test
	default void crossedSetsOfKeysNeitherDeadlockNorOverlap() throws Exception {
		List<LockRequest> requests = List.of(keys("1", "2"), keys("2", "1"), keys("2", "3", "2"), keys("3", "1"));
		Set<String> inUse = ConcurrentHashMap.newKeySet();
		try (Rig rig = new Rig()) {
			rig.inParallel(8, (number) -> {
				for (int i = 0; i < 10; i++) {
					((number < 4) ? first() : second()).locks()
						.executeWithoutResult(requests.get(number % 4), (lease) -> {
							assertThat(lease.keys()).hasSize(2).isSorted().allMatch(inUse::add);
							LockSupport.parkNanos(500_000);
							lease.keys().forEach(inUse::remove);
						});
				}
			});
		}
	}

	@Test
	default void firstKeyIsReleasedWhenTheWaitForTheSecondEnds() {
		LockTemplate there = second().locks();
		LockRequest both = keys("a", "b").minHoldTime(Duration.ofHours(1));
		first().locks().executeWithoutResult(keys("b"), (lease) -> {
			assertThat(there.tryAcquire(both, Duration.ofMillis(100))).isEmpty();
			first().locks().acquire(keys("a")).close();
			CompletableFuture<Lease> waiter = there.acquireAsync(both);
			eventually()
				.until(() -> first().locks().tryAcquire("a", Duration.ZERO).map((free) -> free.closeAsync()).isEmpty());
			waiter.cancel(true);
			first().locks().acquire(keys("a")).close();
		});
	}

	@Test
	default void keyLostDuringTheWaitForTheNextStopsTheWork() {
		Lease blocker = first().locks().acquire(keys("b"));
		CompletableFuture<Lease> both = second().locks()
			.acquireAsync(keys("a", "b").maxHoldTime(LockContract.SHORT_LEASE));
		eventually().until(() -> second().holding() == 1);
		eventually().until(() -> second().holding() == 0);
		blocker.close();
		assertThat(both).failsWithin(PATIENCE).withThrowableThat().withCauseInstanceOf(LockLostException.class);
	}

	@Test
	default void reentryTakesTheFurtherKeysAndEachHasItsToken() {
		LockTemplate here = first().locks();
		here.executeWithoutResult(keys("b").fenced(), (outer) -> {
			here.executeWithoutResult(keys("a", "b").fenced(), (inner) -> {
				assertThat(inner.fencingToken("b")).isEqualTo(outer.fencingToken());
				assertThat(inner.fencingToken("a")).isPositive();
				assertThatIllegalStateException().isThrownBy(inner::fencingToken);
				assertThat(second().locks().tryAcquire("a", Duration.ZERO)).isEmpty();
			});
			second().locks().acquire(keys("a")).close();
			assertThat(second().locks().tryAcquire("b", Duration.ZERO)).isEmpty();
		});
	}

	@Test
	default void leadershipPassesOnAStepDownAndOnAWithdrawal() throws Exception {
		Electorate votes = new Electorate();
		LeaderElection.Candidacy one = votes.stand("one", first());
		assertThat(votes.next()).isEqualTo("one elected");
		LeaderElection.Candidacy two = votes.stand("two", second());
		second().awaitWaiters(1);
		LeaderElection.Term firstTerm = one.term().orElseThrow();
		firstTerm.stepDown();
		assertThat(List.of(votes.next(), votes.next())).containsExactly("one deposed", "two elected");
		assertThat(one.isLeader()).isFalse();
		assertThat(two.term().orElseThrow().fencingToken()).isGreaterThan(firstTerm.fencingToken());
		two.close();
		assertThat(List.of(votes.next(), votes.next())).containsExactly("two deposed", "one elected");
		firstTerm.stepDown();
		assertThat(one.isLeader()).isTrue();
		one.close();
	}

}
