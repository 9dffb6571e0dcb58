package dev.distlock.stores.redis;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

import dev.distlock.Lease;
import dev.distlock.LockLostException;
import dev.distlock.LockRequest;
import dev.distlock.LockTemplate;
import dev.distlock.support.FaultTestCase;
import dev.distlock.support.Instance;
import dev.distlock.support.RedisServer;
import dev.distlock.support.RedlockNodes;
import dev.distlock.support.Relay;
import dev.distlock.support.Slow;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

import org.springframework.context.Lifecycle;

import static dev.distlock.support.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatException;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

class RedlockTests extends FaultTestCase {

	private static final String NO_TIME_OUT = "distributed-lock.command-timeout=30s";

	private final RedlockNodes redlock = this.rig.own(new RedlockNodes());

	private final List<RedisServer> nodes = this.redlock.nodes();

	@Test
	void twoOfFiveNodesFrozenOrDeadAreNotWaitedFor() throws Exception {
		// Waiting for a frozen node even once would outlast the test's time limit.
		String patient = "distributed-lock.command-timeout=10m";
		List<LockTemplate> instances = List.of(connect(this.redlock.settings(), patient),
				connect(this.redlock.settings(), patient));
		this.nodes.get(3).freeze();
		this.nodes.get(4).freeze();
		this.rig.inParallel(2, (number) -> {
			for (int i = 0; i < 20; i++) {
				instances.get(number).executeWithoutResult(KEY.fenced(), Lease::ensureHeld);
			}
		});
		this.nodes.get(3).kill();
		this.nodes.get(4).kill();
		instances.get(0)
			.executeWithoutResult(KEY.leaseTime(Duration.ofSeconds(1)),
					(lease) -> assertThat(instances.get(1).tryAcquire(KEY, Duration.ofSeconds(2))).isEmpty());
	}

	@ParameterizedTest
	@ValueSource(booleans = { true, false })
	@Slow
	void threeOfFiveNodesFrozenOrDeadMeanUnavailableAndALoss(boolean frozen) {
		LockTemplate locks = connect(this.redlock.settings(), "distributed-lock.command-timeout=1s");
		Lease lease = locks.acquire(LockRequest.of("held").leaseTime(Duration.ofSeconds(1)));
		this.nodes.subList(2, 5).forEach(frozen ? RedisServer::freeze : RedisServer::kill);
		assertUnavailable(locks);
		eventually().until(() -> !lease.isHeld());
		assertThatExceptionOfType(LockLostException.class).isThrownBy(lease::close);
		eventually().until(() -> this.nodes.get(0).keys("*").isEmpty());
	}

	@Test
	void tokensRiseAcrossMajoritiesThoughOneNodesClockIsAhead() {
		LockTemplate locks = connect(this.redlock.settings());
		long ahead = locks.execute(KEY.fenced(), Lease::fencingToken) + 3_600_000_000L;
		eventually().until(() -> this.redlock.keys("*").size() == 1);
		String counter = this.redlock.keys("*").iterator().next();
		this.nodes.subList(3, 5).forEach(RedisServer::kill);
		this.nodes.get(0).call((it) -> it.set(counter, Long.toString(ahead)));
		long first = locks.execute(KEY.fenced(), Lease::fencingToken);
		this.nodes.subList(3, 5).forEach(RedisServer::start);
		this.nodes.subList(0, 2).forEach(RedisServer::kill);
		long second = locks.execute(KEY.fenced(), Lease::fencingToken);
		assertThat(List.of(ahead, first, second)).isSorted().doesNotHaveDuplicates();
	}

	@ParameterizedTest
	@CsvSource(delimiter = '|',
			value = { "redis://127.0.0.1:1,redis://127.0.0.1:2|at least three",
					"redis://localhost:1/1,redis://127.0.0.1:2, REDIS://:hunter2@127.0.0.1:1|listed twice",
					"redis://127.0.0.1:1,127.0.0.1:2,redis://127.0.0.1:3|nodes[1]: it must have the form",
					"redis://:hunter2 @127.0.0.1:1|percent-encoded" })
	void badListOfNodesStopsTheStart(String list, String hint) {
		assertThatException().isThrownBy(() -> start(this.redlock.settings(), "distributed-lock.redlock.nodes=" + list))
			.withMessageContaining(hint)
			.withMessageNotContaining("hunter2");
	}

	@Test
	void acksCannotBeCombinedWithRedlock() {
		assertThatException().isThrownBy(() -> start(this.redlock.settings(), "distributed-lock.replicas.acks=1"))
			.withMessageContaining("cannot be combined");
	}

	@Test
	void nodeThatMissedAReleaseIsClearedOnceItAnswersAgain() {
		Relay relay = this.rig.own(new Relay(this.nodes.get(2).port()));
		LockTemplate locks = connect(this.redlock.settings(), twoNodesAnd(relay));
		locks.executeWithoutResult(LONG_KEY, (lease) -> {
			eventually().until(() -> this.nodes.get(2).keys("*").contains("lock:key"));
			relay.cut();
		});
		relay.heal();
		eventually().until(() -> locks.execute("other", (lease) -> !this.nodes.get(2).keys("*").contains("lock:key")));
	}

	@ParameterizedTest
	@ValueSource(booleans = { true, false })
	void shutdownWaitsToClearANodeThatAnswersAfterTheMajority(boolean free) {
		Relay relay = this.rig.own(new Relay(this.nodes.get(2).port()));
		Instance instance = start(this.redlock.settings(), twoNodesAnd(relay), NO_TIME_OUT).warmedUp();
		if (!free) {
			this.nodes.subList(0, 2).forEach((node) -> node.call((it) -> it.set("lock:key", "theirs")));
		}
		assertThat(lockAndReleaseAheadOf(relay, instance.locks())).isEqualTo(free);
		instance.close();
		assertThat(this.nodes.get(2).keys("*")).doesNotContain("lock:key");
	}

	/** A bean's destroy method runs after the stop, and its lock connects again. */
	@Test
	void shutdownWaitsToClearASlowNodeOfALockTakenAfterTheStop() {
		Relay relay = this.rig.own(new Relay(this.nodes.get(2).port()));
		Instance instance = start(this.redlock.settings(), twoNodesAnd(relay), NO_TIME_OUT);
		((Lifecycle) instance.context()).stop();
		assertThat(lockAndReleaseAheadOf(relay, instance.warmedUp().locks())).isTrue();
		instance.close();
		assertThat(this.nodes.get(2).keys("*")).doesNotContain("lock:key");
	}

	/**
	 * Returns whether it got the lock, while the third node has the key and has yet to
	 * say so.
	 */
	private boolean lockAndReleaseAheadOf(Relay third, LockTemplate locks) {
		third.delay(Duration.ZERO, Duration.ofMillis(500));
		third.holdReplies();
		Optional<Lease> lease = locks.tryAcquire(LONG_KEY, Duration.ZERO);
		eventually().until(() -> this.nodes.get(2).keys("*").contains("lock:key"));
		lease.ifPresent(Lease::close);
		third.heal();
		return lease.isPresent();
	}

	private String twoNodesAnd(Relay third) {
		return RedlockNodes.setting(Stream.of(this.nodes.get(0).port(), this.nodes.get(1).port(), third.port()));
	}

	@Test
	void exactlyOneOfThreeZonesRunsAJobThatAllTryOnce() throws Exception {
		List<LockTemplate> zones = new ArrayList<>();
		for (int zone = 0; zone < 3; zone++) {
			List<Relay> links = this.nodes.subList(0, 3)
				.stream()
				.map((node) -> this.rig.own(new Relay(node.port())))
				.toList();
			zones.add(connect(this.redlock.settings(), RedlockNodes.setting(links.stream().map(Relay::port)),
					"distributed-lock.command-timeout=10s"));
			Relay near = links.get(zone);
			links.stream()
				.filter((link) -> !link.equals(near))
				.forEach((link) -> link.delay(Duration.ofMillis(5), Duration.ofMillis(5)));
		}
		for (int tick = 0; tick < 10; tick++) {
			LockRequest job = LockRequest.of("tick" + tick).minHoldTime(Duration.ofSeconds(20));
			AtomicInteger runs = new AtomicInteger();
			CyclicBarrier together = new CyclicBarrier(3);
			this.rig.inParallel(3, (zone) -> {
				together.await();
				zones.get(zone).tryAcquire(job, Duration.ZERO).ifPresent((lease) -> {
					runs.incrementAndGet();
					lease.close();
				});
			});
			assertThat(runs).hasValue(1);
		}
	}

	@Test
	void holderOnABareMajorityIsBusyThoughOneOfItsNodesIsDead() {
		LockTemplate locks = connect(this.redlock.settings());
		this.nodes.subList(0, 3).forEach((node) -> node.call((it) -> it.set("lock:key", "theirs")));
		this.nodes.get(0).kill();
		assertThat(locks.tryAcquire(KEY, Duration.ZERO)).isEmpty();
	}

	@Test
	void leftoversOfDifferentHoldersAreBusy() {
		LockTemplate locks = connect(this.redlock.settings());
		this.nodes.subList(0, 3).forEach((node) -> node.call((it) -> it.set("lock:key", "left on " + node.port())));
		assertThat(locks.tryAcquire(KEY, Duration.ZERO)).isEmpty();
	}

	@Test
	void renewalRetakesARestartedNodeSoThatAnotherMayStop() {
		LockTemplate locks = connect(this.redlock.settings(),
				RedlockNodes.setting(this.nodes.stream().limit(3).map(RedisServer::port)));
		try (Lease lease = locks.acquire(KEY.leaseTime(Duration.ofSeconds(2)))) {
			this.nodes.get(0).kill();
			this.nodes.get(0).start();
			eventually().atMost(Duration.ofSeconds(15)).until(() -> this.nodes.get(0).keys("*").contains("lock:key"));
			this.nodes.get(1).kill();
			assertHolds(lease, Duration.ofMillis(2200));
		}
		assertThat(this.nodes.get(0).keys("*")).isEmpty();
	}

}
