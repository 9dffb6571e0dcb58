package dev.distlock.sharing;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

import dev.distlock.Lease;
import dev.distlock.LockAdmin;
import dev.distlock.LockLostException;
import dev.distlock.LockRequest;
import dev.distlock.LockTemplate;
import dev.distlock.internal.store.AcquireOptions;
import dev.distlock.internal.store.HoldId;
import dev.distlock.internal.store.LockExecutor;
import dev.distlock.internal.store.Mode;
import dev.distlock.support.FaultTestCase;
import dev.distlock.support.Instance;
import dev.distlock.support.RedisServer;
import dev.distlock.support.Relay;
import org.junit.jupiter.api.Test;

import static dev.distlock.support.Rig.PATIENCE;
import static dev.distlock.support.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

/** Who enters next, and how soon. */
class TurnTests extends FaultTestCase {

	private final RedisServer redis = this.rig.own(new RedisServer());

	@Test
	void longLineForPlentyOfPermitsEntersInAFewRoundTrips() {
		Relay far = this.rig.own(new Relay(this.redis.port()));
		LockTemplate locks = connect(far.settings());
		far.delay(Duration.ofMillis(5), Duration.ofMillis(5));
		LockRequest permit = LONG_KEY.permits(1000).waitTime(Duration.ofSeconds(3));
		List<Lease> leases = Stream.generate(() -> locks.acquireAsync(permit))
			.limit(600)
			.toList()
			.stream()
			.map(CompletableFuture::join)
			.toList();
		assertThat(this.redis.<Long>call((it) -> it.zcount("lock:key", "(0", "+inf"))).isEqualTo(600);
		far.delay(Duration.ZERO, Duration.ZERO);
		leases.forEach(Lease::close);
		assertThat(this.redis.keys("*")).isEmpty();
	}

	@Test
	void permitsThatEnterTogetherKeepToTheLimit() {
		LockTemplate locks = connect(this.redis.settings());
		Lease writer = connect(this.redis.settings()).acquire(KEY);
		List<CompletableFuture<Lease>> calls = Stream.generate(() -> locks.acquireAsync(LONG_KEY.permits(5)))
			.limit(20)
			.toList();
		writer.close();
		calls.get(4).join();
		eventually().until(() -> this.redis.queued() == 1);
		assertThat(calls).filteredOn(CompletableFuture::isDone).hasSize(5);
		calls.forEach((call) -> call.join().close());
	}

	@Test
	void readerBehindAWriterThatGivesUpIsHandedTheKeyAtOnce() {
		LockExecutor store = start(this.redis.settings()).bean(LockExecutor.class);
		HoldId writer = HoldId.of("writer", "b".repeat(32), 1, Mode.EXCLUSIVE);
		HoldId reader = HoldId.of("reader", "c".repeat(32), 1, Mode.READER);
		try (Lease ignored = connect(this.redis.settings()).acquire(KEY.shared())) {
			store.acquire("key", writer, PATIENCE, new AcquireOptions(false, true)).join();
			store.acquire("key", reader, PATIENCE, new AcquireOptions(false, true)).join();
			store.acquire("key", writer, PATIENCE, new AcquireOptions(false, false)).join();
			assertThat(this.redis.<List<String>>call((it) -> it.zrange("lock:key", 0, -1))).contains(reader.text());
		}
	}

	@Test
	void tryOnceCallerDoesNotOvertakeTheQueueWhenAMinimumHoldEnds() {
		Instance app = start(this.redis.settings()).warmedUp();
		LockRequest timed = KEY.minHoldTime(Duration.ofMinutes(1));
		app.locks().acquire(timed).close();
		HoldId queued = HoldId.of("queued", "b".repeat(32), 1, Mode.EXCLUSIVE);
		app.bean(LockExecutor.class).acquire("key", queued, PATIENCE, new AcquireOptions(false, true)).join();
		this.redis.call((it) -> it.del("lock:key"));
		assertThat(app.locks().tryAcquire(timed, Duration.ZERO).map(Lease::closeAsync)).isEmpty();
	}

	@Test
	void readerOfAGroupThatWasReleasedByForceLearnsItOnClosing() {
		Instance app = start(this.redis.settings()).warmedUp();
		Lease writer = app.locks().acquire(KEY);
		List<CompletableFuture<Lease>> readers = Stream.generate(() -> app.locks().acquireAsync(LONG_KEY.shared()))
			.limit(3)
			.toList();
		writer.close();
		readers.forEach(CompletableFuture::join);
		readers.get(0).join().close();
		LockAdmin admin = app.bean(LockAdmin.class);
		assertThat(admin.forceRelease("key", admin.heldHere().get(0).token())).isTrue();
		assertThatExceptionOfType(LockLostException.class).isThrownBy(readers.get(1).join()::close);
		assertThatExceptionOfType(LockLostException.class).isThrownBy(readers.get(2).join()::close);
	}

}
