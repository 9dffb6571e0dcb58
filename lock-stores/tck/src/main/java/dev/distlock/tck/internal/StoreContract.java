package dev.distlock.tck.internal;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;

import dev.distlock.internal.store.AcquireOptions;
import dev.distlock.internal.store.AcquireResult;
import dev.distlock.internal.store.HoldId;
import dev.distlock.internal.store.JobStore;
import dev.distlock.internal.store.LockExecutor;
import dev.distlock.internal.store.Mode;
import dev.distlock.internal.store.Release;
import dev.distlock.internal.store.ReportStore;
import dev.distlock.internal.store.ReportStore.Topic;
import dev.distlock.internal.store.Snapshot;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

import static org.assertj.core.api.Assertions.assertThat;

/**
 * What every store does with exclusive holds, fencing tokens and reports. A store that
 * also has a queue, shared holds and swaps extends {@link FullStoreContract}.
 * <p>
 * A store may answer before all of its servers have run a command, so these tests wait
 * for what they expect to see. A {@link #LONG} lease outlasts every such wait.
 */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
public abstract class StoreContract {

	static final Duration LONG = Duration.ofMinutes(10);

	static final Duration BRIEF = Duration.ofMillis(100);

	static final AcquireOptions FIRST_TRY = new AcquireOptions(true, false);

	static final AcquireOptions RETRY = new AcquireOptions(false, false);

	private final AtomicLong sequence = new AtomicLong();

	/** The releases that leave the store empty after a test. */
	private final Set<Release> cleanUp = ConcurrentHashMap.newKeySet();

	private Runnable stop;

	LockExecutor store;

	/** A key that no other test uses. */
	String key;

	/** Returns a store that is not started. It is closed after the last test. */
	protected abstract LockExecutor newStore();

	@BeforeAll
	void startStore() {
		this.store = newStore();
		this.stop = this.store.start(instanceId("a"), new DeafListener());
		eventually().until(() -> this.store.quorum().join(), (quorum) -> quorum.answering() == quorum.nodes());
	}

	@BeforeEach
	void chooseKey() {
		this.key = "tck" + this.sequence.incrementAndGet();
	}

	@AfterEach
	void releaseEverything() {
		this.cleanUp.forEach((release) -> this.store.release(release.key(), release.id(), release.keep()).join());
		this.cleanUp.clear();
	}

	@AfterAll
	void closeStore() {
		this.stop.run();
		this.store.close();
	}

	@Test
	void holderKeepsOthersOutUntilItReleases() {
		HoldId holder = take(exclusive("a"));
		assertRefused(exclusive("a"));
		assertRefused(exclusive("b"));
		eventually().untilAsserted(() -> assertThat(acquire(exclusive("b"), LONG, FIRST_TRY))
			.isInstanceOfSatisfying(AcquireResult.Refused.class, (refusal) -> {
				assertThat(refusal.holder()).isEqualTo("a");
				assertThat(refusal.retryIn()).isPositive();
				assertThat(refusal.queued()).isFalse();
			}));
		assertThat(release(holder)).isTrue();
		takeOnceFree();
	}

	@Test
	void ofManyWhoAskAtOnceAtMostOneWins() {
		List<CompletableFuture<AcquireResult>> answers = Stream.of("a", "b", "c", "d", "e", "f")
			.map((instance) -> this.store.acquire(this.key, tracked(this.key, exclusive(instance)), LONG, FIRST_TRY))
			.toList();
		assertThat(answers.stream().map(CompletableFuture::join)).filteredOn(AcquireResult.Won.class::isInstance)
			.hasSizeLessThan(2);
	}

	@Test
	void batchingAndBlockingChangeNoAnswer() {
		AcquireOptions routine = new AcquireOptions(false, false, true, false, false, List.of(), 1);
		AcquireOptions blocking = new AcquireOptions(true, false, false, false, true, List.of(), 1);
		for (AcquireOptions options : List.of(routine, blocking)) {
			chooseKey();
			HoldId holder = exclusive("a");
			assertThat(acquire(holder, LONG, options)).isInstanceOf(AcquireResult.Won.class);
			assertThat(acquire(exclusive("b"), LONG, options)).isNotInstanceOf(AcquireResult.Won.class);
			assertThat(this.store.releaseAll(List.of(new Release(this.key, holder, Duration.ZERO)), true))
				.map(CompletableFuture::join)
				.containsExactly(true);
			assertHolders();
		}
	}

	@Test
	void repeatedAcquireWinsAgainAndExtendsTheHoldButNeverShortensIt() {
		HoldId holder = exclusive("a");
		for (Duration lease : List.of(Duration.ofMinutes(1), LONG, BRIEF)) {
			assertThat(acquire(holder, lease, FIRST_TRY)).isInstanceOf(AcquireResult.Won.class);
		}
		assertLastsLong(holder);
	}

	@Test
	void renewalExtendsAHoldButNeverShortensIt() {
		HoldId holder = exclusive("a");
		acquire(holder, Duration.ofMinutes(1), FIRST_TRY);
		assertThat(this.store.renew(this.key, holder, LONG).join()).isTrue();
		assertLastsLong(holder);
		assertThat(this.store.renew(this.key, holder, BRIEF).join()).isTrue();
		assertLastsLong(holder);
	}

	@Test
	void lateCommandsOfAReleasedHoldDoNotBringItBack() {
		HoldId released = take(exclusive("a"));
		assertThat(release(released)).isTrue();
		assertHolders();
		assertPowerless(released);
		assertHolders();
	}

	@Test
	void holdExpiresAndItsLateCommandsLeaveItsSuccessorAlone() {
		HoldId expired = exclusive("a");
		assertThat(acquire(expired, BRIEF, FIRST_TRY)).isInstanceOf(AcquireResult.Won.class);
		HoldId successor = takeOnceFree();
		assertPowerless(expired);
		assertThat(acquire(expired, LONG, RETRY)).isNotInstanceOf(AcquireResult.Won.class);
		assertHolders(successor);
		assertLastsLong(successor);
	}

	@Test
	void minimumHoldLeavesAMarkerThatNoLateCommandFrees() {
		HoldId holder = take(exclusive("a"));
		assertThat(this.store.release(this.key, holder, LONG).join()).isTrue();
		HoldId marker = tracked(this.key, holder.kept());
		assertHolders(marker);
		assertPowerless(holder);
		assertRefused(exclusive("b"));
		assertLastsLong(marker);
	}

	@Test
	void minimumHoldEndsSoonerThanTheLease() {
		assertThat(this.store.release(this.key, take(exclusive("a")), BRIEF).join()).isTrue();
		takeOnceFree();
	}

	@Test
	void minimumHoldOfOneWhoNeverHeldTheKeyKeepsNobodyOut() {
		assertThat(this.store.release(this.key, exclusive("a"), LONG).join()).isFalse();
		take(exclusive("b"));
	}

	@Test
	void severalReleasesAreAnsweredInOrder() {
		List<Release> releases = new ArrayList<>();
		for (boolean held : List.of(true, false, true, true)) {
			chooseKey();
			releases.add(new Release(this.key, held ? take(exclusive("a")) : exclusive("a"), Duration.ZERO));
		}
		assertThat(this.store.releaseAll(releases, false)).map(CompletableFuture::join)
			.containsExactly(true, false, true, true);
		releases.forEach((release) -> eventually().until(() -> holders(release.key()).isEmpty()));
	}

	@Test
	void furtherKeysAreHeldExactlyAsFarAsTheAnswerSays() {
		String busy = this.key;
		HoldId rival = take(exclusive("b"));
		chooseKey();
		List<AcquireOptions.Further> further = Stream.of(this.key + "-before", busy, this.key + "-after")
			.takeWhile((other) -> this.store.takesTogether(this.key, other))
			.map((other) -> new AcquireOptions.Further(other, tracked(other, exclusive("a"))))
			.toList();
		AcquireResult.Won won = (AcquireResult.Won) acquire(exclusive("a"), LONG,
				new AcquireOptions(true, false, false, false, false, further, 1));
		assertThat(further).filteredOn((one) -> holders(one.key()).contains(one.id()))
			.isEqualTo(further.subList(0, won.further()));
		assertThat(holders(busy)).containsExactly(rival);
	}

	@Test
	void longestKeysAndKeysThatLookAlikeAreDistinct() {
		String longest = "é".repeat(511);
		for (String text : List.of(longest + "aa", longest + "aA", longest + "a ", "e", "é", "{e}", "~e", "e\n")) {
			this.key = text;
			assertHolders(take(exclusive("a")));
		}
	}

	@Test
	void fencingTokensRiseWithinAHoldAndFromHolderToHolder() {
		HoldId first = take(exclusive("a"));
		long one = fence(first, 0);
		long two = fence(first, 0);
		long raised = fence(first, two + 1_000_000);
		assertThat(one).isPositive().isLessThan(two);
		assertThat(raised).isGreaterThanOrEqualTo(two + 1_000_000);
		assertThat(fence(exclusive("b"), 0)).isZero();
		release(first);
		assertThat(fence(takeOnceFree(), 0)).isGreaterThan(raised);
	}

	@Test
	void fencingTokenThatComesWithAWinIsInTheSameOrder() {
		HoldId first = take(exclusive("a"));
		long before = fence(first, 0);
		release(first);
		assertHolders();
		HoldId second = exclusive("b");
		long withTheWin = ((AcquireResult.Won) acquire(second, LONG,
				new AcquireOptions(true, false, false, true, false, List.of(), 1)))
			.fencingToken();
		assertThat(withTheWin).matches((token) -> token == 0 || token > before, "none, or above " + before);
		assertThat(fence(second, 0)).isGreaterThan(Math.max(before, withTheWin));
	}

	@Test
	void evictionFreesOnlyTheHoldThatItNames() {
		HoldId holder = take(exclusive("a"));
		assertThat(this.store.evict(this.key, exclusive("a")).join()).isFalse();
		assertHolders(holder);
		assertThat(this.store.evict(this.key, holder).join()).isTrue();
		assertHolders();
		assertPowerless(holder);
	}

	@Test
	void healthyStoreSaysSo() {
		assertThat(this.store.reaches(this.key).join()).isTrue();
		assertThat(this.store.serverOf(this.key)).isEqualTo(this.store.serverOf(this.key));
		assertThat(this.store.capabilities().name()).isNotBlank();
		assertThat(this.store.details()).isNotNull();
	}

	@Test
	void holdOutlastsAStopAndTheNextUseConnectsAgain() {
		HoldId holder = take(exclusive("a"));
		this.stop.run();
		this.stop = this.store.start(instanceId("b"), new DeafListener());
		eventually().ignoreExceptions().until(() -> this.store.renew(this.key, holder, LONG).join());
		eventually().until(() -> this.store.quorum().join(), (quorum) -> quorum.answering() == quorum.nodes());
	}

	@Test
	void eachAuthorsLastReportStaysInItsTopicUntilItExpiresOrIsTakenDown() {
		ReportStore reports = this.store.reports();
		reports.post(Topic.BLOCKED, "tck-a", "old\n", LONG).join();
		assertReports(Topic.BLOCKED, "tck-a: old\n");
		reports.post(Topic.BLOCKED, "tck-a", "new\nlines\n", LONG).join();
		reports.post(Topic.BLOCKED, "tck-b", "brief\n", BRIEF).join();
		assertReports(Topic.BLOCKED, "tck-a: new\nlines\n");
		assertReports(Topic.LOCKS);
		reports.post(Topic.BLOCKED, "tck-a", "", Duration.ZERO).join();
		assertReports(Topic.BLOCKED);
	}

	@Test
	void jobsRecordGivesWayOnlyToALaterVersion() {
		JobStore jobs = this.store.jobs();
		// As large as real versions are, where a rounding would hide a step of 1.
		long version = 4_000_000_000_000_000L;
		JobStore.Entry claim = new JobStore.Entry(this.key, version, "claimed  here ");
		assertThat(jobs.read(this.key).join().entries()).isEmpty();
		assertThat(jobs.write(claim, LONG).join()).isTrue();
		assertThat(jobs.write(claim, LONG).join()).as("a repeated write").isTrue();
		assertThat(jobs.write(new JobStore.Entry(this.key, version, "rival"), LONG).join()).isFalse();
		assertThat(jobs.read(this.key).join().entries()).containsExactly(claim);

		JobStore.Entry end = new JobStore.Entry(this.key, version + 1, "ended");
		assertThat(jobs.write(end, LONG).join()).isTrue();
		assertThat(jobs.write(claim, LONG).join()).as("a late write").isFalse();
		JobStore.Entry other = new JobStore.Entry(this.key + "other", 1, "new");
		assertThat(jobs.write(other, LONG).join()).isTrue();
		assertThat(jobs.read(this.key).join().entries()).containsExactly(end);
		assertThat(jobs.read(null).join().entries()).contains(end, other);
	}

	@Test
	void ofManyWhoClaimOneVersionOfAJobAtMostOneWins() {
		List<CompletableFuture<Boolean>> answers = Stream.of("a", "b", "c", "d", "e", "f")
			.map((instance) -> this.store.jobs().write(new JobStore.Entry(this.key, 1, instance), LONG))
			.toList();
		assertThat(answers.stream().filter(CompletableFuture::join)).hasSizeLessThanOrEqualTo(1);
		assertThat(this.store.jobs().read(this.key).join().entries()).hasSize(1);
	}

	/** The server of a test has this machine's clock. */
	@Test
	void jobsAreToldTheTimeInUtc() {
		Instant before = Instant.now();
		assertThat(this.store.jobs().read(this.key).join().now()).isBetween(before.minusSeconds(60),
				before.plusSeconds(60));
	}

	private void assertReports(Topic topic, String... expected) {
		eventually().untilAsserted(() -> assertThat(this.store.reports().read(topic).join())
			.filteredOn((posting) -> posting.author().startsWith("tck-"))
			.map((posting) -> posting.author() + ": " + posting.text())
			.containsExactly(expected));
	}

	HoldId exclusive(String instance) {
		return id(instance, Mode.EXCLUSIVE);
	}

	HoldId id(String instance, Mode mode) {
		return HoldId.of(instance, instanceId(instance), this.sequence.incrementAndGet(), mode);
	}

	private static String instanceId(String instance) {
		return new UUID(0, instance.hashCode()).toString().replace("-", "");
	}

	/** Has the hold released after the test. */
	HoldId tracked(String key, HoldId id) {
		this.cleanUp.add(new Release(key, id, Duration.ZERO));
		return id;
	}

	AcquireResult acquire(HoldId id, Duration lease, AcquireOptions options) {
		return this.store.acquire(this.key, tracked(this.key, id), lease, options).join();
	}

	HoldId take(HoldId id) {
		assertThat(acquire(id, LONG, RETRY)).as("the answer to %s", id.text()).isInstanceOf(AcquireResult.Won.class);
		return id;
	}

	/** Each try has a new id, since a refused one must not be used again. */
	HoldId takeOnceFree() {
		return eventually().until(() -> exclusive("b"), (id) -> acquire(id, LONG, RETRY) instanceof AcquireResult.Won);
	}

	boolean release(HoldId id) {
		return this.store.release(this.key, id, Duration.ZERO).join();
	}

	long fence(HoldId id, long least) {
		return this.store.fence(this.key, id, least).join();
	}

	void assertRefused(HoldId id) {
		assertThat(acquire(id, LONG, RETRY)).as("the answer to %s", id.text()).isNotInstanceOf(AcquireResult.Won.class);
	}

	/** Sends every command that a former holder may still have on its way. */
	void assertPowerless(HoldId id) {
		assertThat(this.store.renew(this.key, id, LONG).join()).as("renewed").isFalse();
		assertThat(fence(id, 0)).as("the fencing token").isZero();
		assertThat(release(id)).as("released").isFalse();
		assertThat(this.store.release(this.key, id, LONG).join()).as("released with a minimum hold").isFalse();
	}

	void assertHolders(HoldId... expected) {
		eventually().untilAsserted(() -> assertThat(holders(this.key)).containsExactlyInAnyOrder(expected));
	}

	void assertLastsLong(HoldId id) {
		eventually().untilAsserted(() -> assertThat(this.store.inspect(this.key).join().holders())
			.filteredOn((entry) -> id.equals(entry.id()))
			.singleElement()
			.satisfies((entry) -> assertThat(entry.remaining()).isBetween(LONG.dividedBy(2), LONG.plusSeconds(1))));
	}

	List<HoldId> holders(String key) {
		return this.store.inspect(key).join().holders().stream().map(Snapshot.Entry::id).toList();
	}

	static ConditionFactory eventually() {
		return Awaitility.await()
			.pollDelay(Duration.ZERO)
			.pollInterval(Duration.ofMillis(10))
			.atMost(Duration.ofSeconds(20));
	}

	/** Any message may be lost, so no test here relies on one. */
	private static final class DeafListener implements LockExecutor.Listener {

		@Override
		public void wake(String key) {
		}

		@Override
		public void next(String key) {
		}

		@Override
		public void granted(String key, String holdId, Duration lease) {
		}

		@Override
		public void subscribed() {
		}

		@Override
		public void moved() {
		}

	}

}
