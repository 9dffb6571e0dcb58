package dev.distlock.leases;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.locks.ReadWriteLock;

import dev.distlock.Lease;
import dev.distlock.LockAdmin;
import dev.distlock.LockLostException;
import dev.distlock.LockRequest;
import dev.distlock.LockTemplate;
import dev.distlock.LockUnavailableException;
import dev.distlock.support.Cluster;
import dev.distlock.support.FaultTestCase;
import dev.distlock.support.FirstClientOnly;
import dev.distlock.support.Instance;
import dev.distlock.support.RedisServer;
import dev.distlock.support.RedlockNodes;
import dev.distlock.support.Relay;
import dev.distlock.support.Slow;
import net.javacrumbs.shedlock.core.LockConfiguration;
import net.javacrumbs.shedlock.core.LockProvider;
import net.javacrumbs.shedlock.core.SimpleLock;
import org.assertj.core.api.ThrowableAssertAlternative;
import org.junit.jupiter.api.Test;

import static dev.distlock.support.Rig.PATIENCE;
import static dev.distlock.support.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

/** Hand-overs and downgrades replace a token, and must survive what any command must. */
@SuppressWarnings("LockNotBeforeTry")
class SwapTests extends FaultTestCase {

	private static final Duration AN_HOUR = Duration.ofHours(1);

	private final RedisServer redis = this.rig.own(new RedisServer());

	private final Relay relay = this.rig.own(new Relay(this.redis.port()));

	private final LockTemplate locks = connect(this.relay.settings());

	@Test
	void lostRepliesLoseNoLock() {
		this.locks.resume(this.locks.acquire(KEY).handOver(AN_HOUR)).close();
		Lease lease = this.locks.acquire(KEY);
		this.relay.dropReplyTo("handed-over");
		String text = lease.handOver(AN_HOUR);
		assertThat(this.relay.hasDropped()).isTrue();
		this.relay.dropReplyTo("handed-over");
		this.locks.resume(text).close();
		assertThat(this.relay.hasDropped()).isTrue();
		assertThat(this.redis.keys("lock:key")).isEmpty();
	}

	@Test
	void handOverWithNoAnswerLeavesNoMarker() {
		LockTemplate hasty = connect(this.relay.settings(), "distributed-lock.command-timeout=500ms");
		hasty.resume(hasty.acquire(KEY).handOver(AN_HOUR)).close();
		Lease lease = hasty.acquire(LONG_KEY);
		this.relay.fallSilentAfter("handed-over");
		assertThatExceptionOfType(LockUnavailableException.class).isThrownBy(() -> lease.handOver(AN_HOUR));
		eventually().until(() -> this.redis.keys("lock:key").isEmpty());
	}

	@Test
	void resumeWithNoAnswerFreesNothingAndCanBeRepeated() {
		LockTemplate hasty = connect(this.relay.settings(), "distributed-lock.command-timeout=500ms");
		String text = hasty.acquire(KEY).handOver(AN_HOUR);
		this.relay.fallSilentAfter("handed-over");
		assertThatExceptionOfType(LockUnavailableException.class).isThrownBy(() -> hasty.resume(text));
		eventually().until(() -> this.redis.<String>call((it) -> it.get("lock:key")).startsWith("handed-over:"));
		// The silent connection may outlive one time-out, and only an acquisition waits
		// for a new one.
		hasty.acquire(LockRequest.of("other").waitTime(PATIENCE)).close();
		hasty.resume(text).close();
	}

	@Test
	void resumeThatGetsNoFencingTokenLeavesTheLockWithTheText() {
		String text = this.locks.acquire(KEY.fenced()).handOver(AN_HOUR);
		LockTemplate hasty = connect(this.relay.settings(), "distributed-lock.command-timeout=500ms",
				"distributed-lock.wait-time=0");
		// Loads the scripts, so that the command whose reply is lost has run.
		hasty.resume(hasty.acquire(LockRequest.of("other").fenced()).handOver(AN_HOUR)).close();
		this.relay.fallSilentAfter("~f");
		assertThatExceptionOfType(LockUnavailableException.class).isThrownBy(() -> hasty.resume(text))
			.withMessageContaining("no fencing token");
		assertThat(eventually().until(this::holder, (it) -> it.isEmpty() || it.startsWith("handed-over:")))
			.isNotEmpty();
		this.locks.resume(text).close();
		assertThat(holder()).isEmpty();
	}

	@Test
	void resumeThatIsRepeatedAtOnceNeverCallsTheLockLost() {
		LockTemplate hasty = connect(this.relay.settings(), "distributed-lock.command-timeout=500ms");
		hasty.resume(hasty.acquire(KEY).handOver(AN_HOUR)).close();
		String text = hasty.acquire(KEY).handOver(AN_HOUR);
		cutOnce(() -> !holder().startsWith("handed-over:"));
		assertThatExceptionOfType(LockUnavailableException.class).isThrownBy(() -> hasty.resume(text));
		this.relay.heal();
		try (Lease ignored = eventually().ignoreExceptionsInstanceOf(LockUnavailableException.class)
			.until(() -> hasty.resume(text), Lease::isHeld)) {
			assertThatExceptionOfType(LockLostException.class).isThrownBy(() -> hasty.resume(text));
		}
		assertThatExceptionOfType(LockLostException.class).isThrownBy(() -> hasty.resume(text));
	}

	/** Lets commands run unanswered until they have had that effect, and then no more. */
	private void cutOnce(Callable<Boolean> effect) {
		this.relay.holdReplies();
		this.rig.async(() -> {
			eventually().until(effect);
			this.relay.cut();
			return true;
		});
	}

	private String holder() {
		return Objects.requireNonNullElse(this.redis.call((it) -> it.get("lock:key")), "");
	}

	@Test
	@FirstClientOnly
	void resumedLeaseIsToldAtOnceThatItWasFreedByForce() {
		Instance app = start(this.redis.settings());
		eventually().until(() -> this.redis.call((it) -> it.pubsubChannels("*:turn")).size() == 2);
		Lease resumed = app.locks().resume(this.locks.acquire(LONG_KEY).handOver(AN_HOUR));
		assertThat(app.bean(LockAdmin.class).forceRelease("key", holder())).isTrue();
		eventually().atMost(Duration.ofSeconds(10)).until(() -> !resumed.isHeld());
		assertThatExceptionOfType(LockLostException.class).isThrownBy(resumed::close);
	}

	@Test
	void downgradeWithNoAnswerKeepsWritersOutUntilTheReaderUnlocks() {
		LockTemplate hasty = connect(this.relay.settings(), "distributed-lock.command-timeout=500ms");
		downgraded(hasty, KEY).readLock().unlock();
		ReadWriteLock lock = hasty.asReadWriteLock(LONG_KEY);
		lock.writeLock().lock();
		lock.readLock().lock();
		cutOnce(() -> this.redis.call((it) -> it.type("lock:key")).equals("zset"));
		assertThatExceptionOfType(LockLostException.class).isThrownBy(lock.writeLock()::unlock);
		this.relay.heal();
		assertThat(hasty.tryAcquire("other", PATIENCE)).hasValueSatisfying(Lease::close);
		assertThat(this.redis.keys("lock:key")).isNotEmpty();
		assertThatExceptionOfType(LockLostException.class).isThrownBy(lock.readLock()::unlock);
		eventually().atMost(Duration.ofSeconds(10)).until(() -> this.redis.keys("lock:key").isEmpty());
	}

	@Test
	void shedLockExtensionSurvivesALostReply() {
		SimpleLock lock = start(this.relay.settings(), "distributed-lock.adapters.shedlock.enabled=true").warmedUp()
			.bean(LockProvider.class)
			.lock(new LockConfiguration(Instant.now(), "job", Duration.ofMinutes(1), Duration.ZERO))
			.orElseThrow();
		this.relay.dropReplyTo("job-lock:default:job");
		lock.extend(AN_HOUR, Duration.ZERO).orElseThrow().unlock();
		assertThat(this.relay.hasDropped()).isTrue();
	}

	@Test
	void lostLeaseCannotBeHandedOver() {
		Lease lease = this.locks.acquire(KEY);
		this.redis.call((it) -> it.set("lock:key", "theirs"));
		assertThatExceptionOfType(LockLostException.class).isThrownBy(() -> lease.handOver(AN_HOUR));
		assertThat(this.redis.<String>call((it) -> it.get("lock:key"))).isEqualTo("theirs");
	}

	@Test
	void ofManyWhoResumeAtOnceOneDoes() throws Exception {
		String text = this.locks.acquire(KEY).handOver(AN_HOUR);
		List<Lease> resumed = new CopyOnWriteArrayList<>();
		this.rig.inParallel(8, (number) -> {
			try {
				resumed.add(this.locks.resume(text));
			}
			catch (LockLostException ex) {
				assertThat(ex).hasMessageContaining("cannot be resumed");
			}
		});
		assertThat(resumed).singleElement().satisfies(Lease::close);
	}

	@Test
	void onlyAnOpenExclusiveAcquiredLeaseOnOneKeyIsHandedOver() {
		for (LockRequest request : List.of(KEY.shared(), LockRequest.of(List.of("a", "b")))) {
			try (Lease lease = this.locks.acquire(request)) {
				assertStays(lease);
			}
		}
		this.locks.executeWithoutResult(KEY, SwapTests::assertStays);
		Lease lease = this.locks.acquire(KEY);
		assertThatIllegalArgumentException().isThrownBy(() -> lease.handOver(Duration.ZERO));
		lease.close();
		assertThatIllegalStateException().isThrownBy(() -> lease.handOver(AN_HOUR)).withMessageContaining("closed");
	}

	@Test
	void redlockSaysWhyItHandsNothingOver() {
		try (Lease lease = connect(this.rig.own(new RedlockNodes()).settings()).acquire(KEY)) {
			assertStays(lease).withMessageContaining("Redlock");
		}
	}

	private static ThrowableAssertAlternative<IllegalStateException> assertStays(Lease lease) {
		var refusal = assertThatIllegalStateException().isThrownBy(() -> lease.handOver(AN_HOUR));
		lease.ensureHeld();
		return refusal;
	}

	@Test
	void downgradedLockIsRenewed() {
		ReadWriteLock lock = downgraded(this.locks, KEY.leaseTime(Duration.ofMillis(900)));
		assertHolds(this.locks.current().orElseThrow(), Duration.ofMillis(1500));
		assertThat(this.redis.<String>call((it) -> it.type("lock:key"))).isEqualTo("zset");
		lock.readLock().unlock();
	}

	@Test
	void minimumHoldKeepsADowngradedLockExclusive() {
		ReadWriteLock lock = downgraded(this.locks, KEY.minHoldTime(AN_HOUR));
		assertThat(this.locks.tryAcquire(KEY.shared(), Duration.ZERO)).isEmpty();
		lock.readLock().unlock();
	}

	@Test
	@Slow
	void lockStaysExclusiveWhileItsSlotMigrates() {
		Cluster cluster = this.rig.own(new Cluster(false));
		LockTemplate clustered = connect(cluster.settings());
		LockTemplate rival = connect(cluster.settings());
		ReadWriteLock lock = clustered.asReadWriteLock(KEY);
		lock.writeLock().lock();
		lock.readLock().lock();
		Future<Boolean> waiter = queue(rival, cluster);
		Cluster.Migration migration = cluster.migrate("lock:key");
		lock.writeLock().unlock();
		assertThat(migration.source().<String>call((it) -> it.type("lock:key"))).isEqualTo("string");
		migration.finish();
		lock.readLock().unlock();
		assertThat(waiter).succeedsWithin(PATIENCE);
	}

	private static ReadWriteLock downgraded(LockTemplate locks, LockRequest request) {
		ReadWriteLock lock = locks.asReadWriteLock(request);
		lock.writeLock().lock();
		lock.readLock().lock();
		lock.writeLock().unlock();
		return lock;
	}

}
