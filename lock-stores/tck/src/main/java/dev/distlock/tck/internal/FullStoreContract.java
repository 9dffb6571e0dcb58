package dev.distlock.tck.internal;

import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

import dev.distlock.internal.store.AcquireOptions;
import dev.distlock.internal.store.AcquireResult;
import dev.distlock.internal.store.HoldId;
import dev.distlock.internal.store.Mode;
import org.junit.jupiter.api.Test;

import static org.assertj.core.api.Assertions.assertThat;

/** Adds the queue, shared holds and swaps, which every store has but Redlock. */
public abstract class FullStoreContract extends StoreContract {

	private static final AcquireOptions QUEUE = new AcquireOptions(false, true);

	@Test
	void instancesEnterInTheOrderInWhichTheyQueuedAndNobodyBarges() {
		HoldId holder = take(exclusive("a"));
		HoldId second = queue(exclusive("c"));
		HoldId third = queue(exclusive("b"));
		queue(second);
		assertThat(queued()).containsExactly(second, third);
		release(holder);
		assertRefused(exclusive("d"));
		queue(third);
		take(second);
		assertThat(queued()).containsExactly(third);
		release(second);
		take(third);
		assertThat(queued()).isEmpty();
	}

	@Test
	void waiterLeavesTheQueueByAReleaseOrByALastTry() {
		HoldId holder = take(exclusive("a"));
		HoldId releasing = queue(exclusive("b"));
		HoldId trying = queue(exclusive("c"));
		assertThat(release(releasing)).isFalse();
		assertThat(queued()).containsExactly(trying);
		assertRefused(trying);
		assertThat(queued()).isEmpty();
		release(holder);
		take(exclusive("d"));
	}

	@Test
	void lateReleaseOfAWaiterLeavesItsInstancesNextWaiterInTheQueue() {
		take(exclusive("a"));
		HoldId gone = queue(exclusive("b"));
		release(gone);
		HoldId next = queue(exclusive("b"));
		release(gone);
		assertThat(queued()).containsExactly(next);
	}

	@Test
	void waiterThatStopsAskingDoesNotBlockTheKeyForGood() {
		HoldId holder = take(exclusive("a"));
		queue(exclusive("c"));
		release(holder);
		takeOnceFree();
	}

	@Test
	void waiterThatIsReadyEntersOnlyAfterTheRelease() {
		HoldId holder = take(exclusive("a"));
		HoldId waiter = queue(exclusive("b"));
		this.store.ready(this.key, waiter, LONG);
		queue(waiter);
		release(holder);
		assertHolders(take(waiter));
		assertLastsLong(waiter);
	}

	@Test
	void readersShareAndExcludeAWriterUntilTheLastLeaves() {
		HoldId one = take(id("a", Mode.READER));
		HoldId group = take(id("b", Mode.READER_GROUP));
		assertHolders(one, group);
		assertThat(release(one)).isTrue();
		assertRefused(exclusive("c"));
		assertThat(release(group)).isTrue();
		take(exclusive("c"));
		Stream.of(Mode.READER, Mode.READER_GROUP, Mode.permits(2)).forEach((mode) -> assertRefused(id("a", mode)));
	}

	@Test
	void readerDoesNotOvertakeAWriterInTheQueue() {
		take(id("a", Mode.READER));
		queue(exclusive("b"));
		assertRefused(id("c", Mode.READER));
	}

	@Test
	void smallestLimitAppliesAndARepeatedAcquireTakesNoSecondPermit() {
		HoldId generous = take(take(id("a", Mode.permits(5))));
		HoldId strict = take(id("b", Mode.permits(2)));
		assertRefused(id("c", Mode.permits(5)));
		assertRefused(id("c", Mode.READER));
		take(generous);
		release(strict);
		take(id("c", Mode.permits(5)));
		take(id("d", Mode.READER));
		assertRefused(id("e", Mode.permits(3)));
	}

	@Test
	void groupOfReadersSharesWithNoPermit() {
		HoldId group = take(id("a", Mode.READER_GROUP));
		assertRefused(id("b", Mode.permits(5)));
		release(group);
		take(id("b", Mode.permits(5)));
		assertRefused(id("a", Mode.READER_GROUP));
	}

	@Test
	void furtherPermitsAreHeldExactlyAsFarAsTheAnswerSaysAndKeepToTheLimit() {
		List<HoldId> ids = Stream.generate(() -> tracked(this.key, id("a", Mode.permits(3)))).limit(5).toList();
		List<AcquireOptions.Further> further = ids.stream()
			.skip(1)
			.map((id) -> new AcquireOptions.Further(this.key, id))
			.toList();
		AcquireResult.Won won = (AcquireResult.Won) acquire(ids.get(0), LONG,
				new AcquireOptions(true, false, false, false, false, further, 1));
		assertThat(holders(this.key)).hasSizeLessThan(4).hasSameElementsAs(ids.subList(0, 1 + won.further()));
	}

	@Test
	void sharedHoldsExpireAndAreRenewedOneByOne() {
		for (Mode mode : List.of(Mode.READER, Mode.permits(2))) {
			chooseKey();
			HoldId staying = id("a", mode);
			HoldId expiring = id("b", mode);
			acquire(staying, Duration.ofMinutes(1), FIRST_TRY);
			assertThat(acquire(expiring, BRIEF, FIRST_TRY)).isInstanceOf(AcquireResult.Won.class);
			assertThat(this.store.renew(this.key, staying, LONG).join()).isTrue();
			assertThat(this.store.renew(this.key, staying, BRIEF).join()).isTrue();
			assertHolders(staying);
			assertPowerless(expiring);
			assertLastsLong(staying);
			take(id("c", mode));
		}
	}

	@Test
	void sharersGetRisingFencingTokensAndAreEvictedOneByOne() {
		HoldId one = take(id("a", Mode.READER));
		HoldId other = take(id("b", Mode.READER));
		assertThat(fence(one, 0)).isPositive().isLessThan(fence(other, 0));
		assertThat(this.store.evict(this.key, one).join()).isTrue();
		assertHolders(other);
	}

	@Test
	void minimumHoldKeepsAPermitTaken() {
		HoldId permit = take(id("a", Mode.permits(2)));
		assertThat(this.store.release(this.key, permit, LONG).join()).isTrue();
		assertHolders(tracked(this.key, permit.kept()));
		assertPowerless(permit);
		take(id("b", Mode.permits(2)));
		assertRefused(id("c", Mode.permits(2)));
	}

	@Test
	void swapReplacesTheHolderOnceAndMayBeRepeated() {
		HoldId from = exclusive("a");
		acquire(from, Duration.ofMinutes(1), FIRST_TRY);
		HoldId waiter = queue(exclusive("c"));
		HoldId to = exclusive("b");
		assertThat(swap(from, to, LONG)).isTrue();
		assertThat(swap(from, to, LONG)).isTrue();
		assertThat(swap(from, exclusive("d"), LONG)).isFalse();
		assertPowerless(from);
		queue(waiter);
		assertHolders(to);
		assertLastsLong(to);
	}

	@Test
	void lateSwapDoesNotTakeAFreeKey() {
		HoldId released = take(exclusive("a"));
		release(released);
		assertThat(swap(released, exclusive("b"), LONG)).isFalse();
		assertThat(swap(released, released.sharedAs(Mode.READER), Duration.ZERO)).isFalse();
		assertHolders();
	}

	@Test
	void swapToAReaderKeepsTheExpiryAndLetsReadersInButNoWriter() {
		HoldId writer = take(exclusive("a"));
		HoldId waiter = queue(id("b", Mode.READER));
		HoldId reader = writer.sharedAs(Mode.READER);
		assertThat(swap(writer, reader, Duration.ZERO)).isTrue();
		assertThat(swap(writer, reader, Duration.ZERO)).isTrue();
		assertHolders(reader, take(waiter));
		assertLastsLong(reader);
		assertRefused(exclusive("c"));
	}

	private boolean swap(HoldId from, HoldId to, Duration lease) {
		return this.store.swap(this.key, from, tracked(this.key, to), lease).join();
	}

	private HoldId queue(HoldId id) {
		assertThat(acquire(id, LONG, QUEUE)).isInstanceOfSatisfying(AcquireResult.Refused.class,
				(refusal) -> assertThat(refusal.queued()).as("queued").isTrue());
		return id;
	}

	private List<HoldId> queued() {
		return this.store.inspect(this.key).join().queue();
	}

}
