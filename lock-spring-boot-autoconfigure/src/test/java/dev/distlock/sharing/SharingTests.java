package dev.distlock.sharing;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import dev.distlock.LeaderElection;
import dev.distlock.Lease;
import dev.distlock.LockRequest;
import dev.distlock.LockTemplate;
import dev.distlock.LockUnavailableException;
import dev.distlock.support.ChildJvm;
import dev.distlock.support.Electorate;
import dev.distlock.support.FaultTestCase;
import dev.distlock.support.FirstClientOnly;
import dev.distlock.support.Instance;
import dev.distlock.support.Puppet;
import dev.distlock.support.RedisServer;
import dev.distlock.support.Relay;
import dev.distlock.support.Slow;
import org.junit.jupiter.api.Test;

import org.springframework.util.Assert;

import static dev.distlock.support.Rig.PATIENCE;
import static dev.distlock.support.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

/** Readers, permits and leaders whose processes die or are cut off. */
@Slow
class SharingTests extends FaultTestCase {

	private static final String SHORT_LEASE = "distributed-lock.lease-time=1500ms";

	private final RedisServer redis = this.rig.own(new RedisServer());

	private final Electorate votes = new Electorate();

	@Test
	@FirstClientOnly
	void killedReaderNeitherEndsNorOutlastsALiveOne() throws Exception {
		ChildJvm doomed = this.rig.own(Puppet.start(this.redis, SHORT_LEASE));
		doomed.ask("read key");
		Lease live = connect(this.redis.settings(), SHORT_LEASE).acquire(KEY.shared());
		Future<Boolean> writer = queue(connect(this.redis.settings()), this.redis);
		doomed.close();
		assertHolds(live, Duration.ofMillis(4500));
		assertThat(writer).isNotDone();
		live.close();
		assertThat(this.redis.<String>call((it) -> it.type("lock:key"))).as("handed on by the release")
			.isNotEqualTo("zset");
		assertThat(writer.get()).isTrue();
	}

	@Test
	@FirstClientOnly
	void killedHolderAndDoubleCloseLeaveExactlyTwoPermits() throws Exception {
		ChildJvm doomed = this.rig.own(Puppet.start(this.redis, SHORT_LEASE));
		doomed.ask("permit key");
		LockTemplate locks = connect(this.redis.settings());
		Lease twice = locks.acquire(KEY.permits(2));
		doomed.close();
		twice.close();
		twice.close();
		try (Lease one = locks.acquire(KEY.permits(2)); Lease two = locks.acquire(KEY.permits(2))) {
			assertThat(locks.tryAcquire(KEY.permits(2), Duration.ofMillis(200))).isEmpty();
			assertThat(one.isHeld() && two.isHeld()).isTrue();
		}
	}

	@Test
	void slowRedisDoesNotStretchTheWaitForManyKeys() {
		Relay link = this.rig.own(new Relay(this.redis.port()));
		LockTemplate locks = connect(link.settings());
		link.delay(Duration.ZERO, Duration.ofMillis(100));
		// Shared keys are taken one by one.
		LockRequest many = LockRequest.of(IntStream.range(0, 100).mapToObj(Integer::toString).toList()).shared();
		assertThatExceptionOfType(LockUnavailableException.class)
			.isThrownBy(() -> locks.tryAcquire(many, Duration.ZERO))
			.withMessageContaining("round trip");
		link.delay(Duration.ZERO, Duration.ZERO);
	}

	@Test
	void refusedWriterDoesNotTakeAReaderWithIt() {
		Relay link = this.rig.own(new Relay(this.redis.port()));
		LockTemplate locks = connect(link.settings(), "distributed-lock.command-timeout=20s");
		LockRequest once = KEY.waitTime(Duration.ZERO);
		try (Lease ignored = connect(this.redis.settings()).acquire(KEY.shared())) {
			link.silence();
			List<CompletableFuture<Lease>> tries = Stream.of(once, once, once.shared())
				.map(locks::acquireAsync)
				.toList();
			link.heal();
			tries.get(2).join().close();
			assertThat(tries.subList(0, 2)).allSatisfy((writer) -> assertThat(writer).failsWithin(PATIENCE));
		}
	}

	@Test
	@FirstClientOnly
	void readersThatEnteredTogetherCloseWithinOneTimeOut() {
		Relay link = this.rig.own(new Relay(this.redis.port()));
		LockTemplate locks = connect(link.settings());
		Lease writer = locks.acquire(KEY);
		List<CompletableFuture<Lease>> waiting = Stream.of(KEY.shared(), KEY.shared())
			.map(locks::acquireAsync)
			.toList();
		writer.close();
		List<Lease> readers = waiting.stream().map(CompletableFuture::join).toList();
		link.silence();
		CompletableFuture<?> closed = CompletableFuture.allOf(readers.get(0).closeAsync(), readers.get(1).closeAsync());
		assertThat(closed).as("a time-out is 2 s").succeedsWithin(Duration.ofMillis(3500));
		link.heal();
		eventually().atMost(Duration.ofSeconds(10)).until(() -> this.redis.keys("lock:key").isEmpty());
	}

	@Test
	@FirstClientOnly
	void killedLeaderHasOneSuccessor() throws Exception {
		ChildJvm doomed = this.rig.own(Puppet.start(this.redis, SHORT_LEASE));
		doomed.ask("lead leader");
		try (LeaderElection.Candidacy one = this.votes.stand("a", start(this.redis.settings()));
				LeaderElection.Candidacy two = this.votes.stand("b", start(this.redis.settings()))) {
			eventually().until(() -> this.redis.queued() == 2);
			doomed.close();
			assertThat(this.votes.next()).endsWith("elected");
			eventually().during(Duration.ofSeconds(1)).until(() -> one.isLeader() != two.isLeader());
		}
	}

	@Test
	void leaderThatIsCutOffIsToldFirstAndStandsAgain() throws Exception {
		Relay link = this.rig.own(new Relay(this.redis.port()));
		try (LeaderElection.Candidacy old = this.votes.stand("old",
				start(link.settings(), "distributed-lock.locks.leader.lease-time=8s"))) {
			assertThat(this.votes.next()).isEqualTo("old elected");
			try (LeaderElection.Candidacy next = this.votes.stand("next", start(this.redis.settings()))) {
				link.cut();
				assertThat(List.of(this.votes.next(), this.votes.next())).containsExactly("old deposed",
						"next elected");
				assertThat(next.isLeader() && !old.isLeader()).isTrue();
				link.heal();
			}
			assertThat(List.of(this.votes.next(), this.votes.next())).containsExactly("next deposed", "old elected");
		}
	}

	@Test
	void leaderIgnoresTheDefaultMaximumAndHandsOverOnShutdown() throws Exception {
		Instance leaving = start(this.redis.settings(), "distributed-lock.max-hold-time=200ms",
				"distributed-lock.lease-time=10m", "distributed-lock.locks.leader.permits=2",
				"spring.lifecycle.timeout-per-shutdown-phase=40s");
		LeaderElection.Candidacy old = this.votes.stand("old", leaving);
		assertThat(this.votes.next()).isEqualTo("old elected");
		try (LeaderElection.Candidacy next = this.votes.stand("next", start(this.redis.settings()))) {
			eventually().during(Duration.ofMillis(600)).until(() -> old.isLeader() && !next.isLeader());
			leaving.close();
			assertThat(List.of(this.votes.next(), this.votes.next())).containsExactly("old deposed", "next elected");
		}
	}

	@Test
	@FirstClientOnly
	void listenerThatThrowsOrWithdrawsGivesUpTheLock() {
		AtomicInteger terms = new AtomicInteger();
		CompletableFuture<LeaderElection.Candidacy> own = new CompletableFuture<>();
		Instance app = start(this.redis.settings());
		own.complete(app.bean(LeaderElection.class).stand("leader", (term) -> {
			Assert.state(terms.incrementAndGet() > 1, "the first term fails");
			own.join().close();
		}));
		eventually().until(() -> terms.get() == 2 && app.holding() == 0);
	}

}
