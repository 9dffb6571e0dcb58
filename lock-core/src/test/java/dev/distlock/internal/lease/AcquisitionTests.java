package dev.distlock.internal.lease;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

import dev.distlock.LockKeyResolver;
import dev.distlock.LockLostException;
import dev.distlock.LockRequest;
import dev.distlock.LockUnavailableException;
import dev.distlock.OnLost;
import dev.distlock.internal.engine.EngineSettings;
import dev.distlock.internal.engine.LockEngine;
import dev.distlock.internal.engine.ManualStore;
import dev.distlock.internal.engine.ManualTimer;
import dev.distlock.internal.options.LockPlan;
import dev.distlock.internal.options.LockPlanner;
import dev.distlock.internal.options.Overrides;
import dev.distlock.internal.store.AcquireResult;
import dev.distlock.internal.store.Mode;
import dev.distlock.internal.store.Prefixes;
import dev.distlock.internal.store.StoreException.Kind;
import org.junit.jupiter.api.Test;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

/** The steps from a plan to a lease, on a clock that moves only when told to. */
class AcquisitionTests {

	private static final Overrides DEFAULTS = Overrides.of((set) -> {
		set.waitTime = Duration.ofSeconds(3);
		set.leaseTime = Duration.ofSeconds(30);
		set.warnAfter = Duration.ZERO;
		set.onLost = OnLost.THROW;
	});

	private static final LockRequest FENCED = LockRequest.of("key").fenced();

	private final ManualTimer timer = new ManualTimer();

	private final ManualStore store = new ManualStore();

	private final LockEngine engine = new LockEngine(this.store, this.timer,
			new EngineSettings("me", Duration.ofSeconds(2), Duration.ofMillis(10)));

	private final Acquirer acquirer = new Acquirer(this.engine, new ThreadScope(), new Callbacks(Optional::empty),
			List.of());

	@Test
	void fencingIsRetriedAfterATransientError() {
		Acquisition acquisition = winFirstKey(FENCED);
		this.store.fences.remove().fail(Kind.UNKNOWN);
		this.timer.advance(99);
		assertThat(this.store.fences).isEmpty();
		this.timer.advance(1);
		this.store.fences.remove().answer(7L);
		assertThat(acquisition.getNow(null).fencingToken()).isEqualTo(7);
	}

	@Test
	void fencingIsRetriedOnlyWithinTheWaitTimeAndTheKeyIsThenReleased() {
		Acquisition acquisition = winFirstKey(FENCED);
		for (int millis = 0; millis < 2900; millis += 100) {
			this.store.fences.remove().fail(Kind.NOT_RUN);
			this.timer.advance(100);
		}
		assertThat(acquisition).isNotDone();
		this.store.fences.remove().fail(Kind.NOT_RUN);
		assertFailed(acquisition, LockUnavailableException.class, "got no fencing token");
		assertThat(this.store.releases).hasSize(1);
	}

	@Test
	void silentFencingEndsOneCommandTimeoutAfterTheWaitTime() {
		Acquisition acquisition = winFirstKey(FENCED);
		this.timer.advance(4999);
		assertThat(acquisition).isNotDone();
		this.timer.advance(1);
		assertFailed(acquisition, LockUnavailableException.class, "The manual store gave no answer");
	}

	@Test
	void shutdownEndsAPauseBetweenFencingTries() {
		Acquisition acquisition = winFirstKey(FENCED);
		this.store.fences.remove().fail(Kind.UNKNOWN);
		this.engine.close();
		assertFailed(acquisition, LockLostException.class, "shut down");
	}

	@Test
	void shutdownDuringFencingEndsTheWaitWithThatCommand() {
		Acquisition acquisition = winFirstKey(FENCED);
		this.engine.close();
		this.store.fences.remove().fail(Kind.UNKNOWN);
		assertFailed(acquisition, LockLostException.class, "shut down");
	}

	@Test
	void severalKeysShareOneDeadline() {
		Acquisition acquisition = winFirstKey(LockRequest.of(List.of("a", "b", "c", "d", "e")).waitTime(Duration.ZERO));
		for (int key = 0; key < 2; key++) {
			assertThat(acquisition).isNotDone();
			this.timer.advance(1100);
			this.store.acquires.remove().answer(AcquireResult.WON);
		}
		assertFailed(acquisition, LockUnavailableException.class, "The manual store granted only 3 of its keys");
		assertThat(this.store.releases).hasSize(3);
	}

	@Test
	void keyThatIsLostDuringTheWaitForALaterOneStopsTheWork() {
		Acquisition acquisition = winFirstKey(LockRequest.of(List.of("a", "b")).waitTime(Duration.ofMinutes(1)));
		this.timer.advance(10_000);
		this.store.renewals.remove().answer(false);
		this.store.acquires.remove().answer(AcquireResult.WON);
		assertFailed(acquisition, LockLostException.class, "'a' was lost");
	}

	@Test
	void lossAfterALocalHandOffIsOnlyTheNextCallers() {
		List<String> lost = new ArrayList<>();
		this.acquirer.observe((lock) -> new LockObserver.Call() {

			@Override
			public void ended(Outcome outcome) {
			}

			@Override
			public void lost(Duration held) {
				lost.add(lock.options().label());
			}

		});
		DefaultLease first = winFirstKey(LockRequest.of("a:key")).getNow(null);
		Acquisition second = start(LockRequest.of("key").name("a"));
		second.thenRun(() -> this.engine.lose("a:key", "on purpose"));
		first.close();
		assertThat(lost).containsExactly("a");
		assertThat(first.whyNotHeld()).hasMessageContaining("has been released");
		assertThat(second.getNow(null).whyNotHeld()).hasMessageContaining("on purpose");
	}

	@Test
	void exclusiveIsStricterThanOnePermit() {
		LockRequest exclusive = LockRequest.of("key");
		LockRequest permit = exclusive.permits(1);
		assertThat(List.of(List.of(exclusive, permit), List.of(permit, exclusive)))
			.extracting((both) -> LockPlan.of(both.stream().map(this::plan).toList()).optionsOf("key").policy().mode())
			.containsOnly(Mode.EXCLUSIVE);
		HeldLocks held = HeldLocks.NONE.and(winFirstKey(permit).getNow(null));
		assertFailed(this.acquirer.start(plan(exclusive), held), IllegalStateException.class, "cannot upgrade");
	}

	private Acquisition start(LockRequest request) {
		return this.acquirer.start(plan(request), HeldLocks.NONE);
	}

	private LockPlan plan(LockRequest request) {
		return new LockPlanner(DEFAULTS, Map.of(), LockKeyResolver.DEFAULT, this.store.capabilities(),
				new Prefixes("", Map.of()))
			.plan(request);
	}

	private Acquisition winFirstKey(LockRequest request) {
		Acquisition acquisition = start(request);
		this.store.acquires.remove().answer(AcquireResult.WON);
		return acquisition;
	}

	private static void assertFailed(Acquisition acquisition, Class<? extends Exception> type, String message) {
		assertThatThrownBy(() -> acquisition.getNow(null)).cause().isInstanceOf(type).hasMessageContaining(message);
	}

}
