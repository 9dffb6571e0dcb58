package dev.distlock.internal.store.redis;

import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.stream.Stream;

import dev.distlock.LockAdmin;
import dev.distlock.internal.store.AcquireOptions;
import dev.distlock.internal.store.HoldId;
import dev.distlock.internal.store.LockExecutor;
import dev.distlock.internal.store.Mode;
import dev.distlock.support.Instance;
import dev.distlock.support.RedisServer;
import dev.distlock.support.Rig;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import redis.clients.jedis.Jedis;

import static dev.distlock.support.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * The format as released. The expected values are literal on purpose: released instances
 * read and write them, so none may change.
 */
class FormatTests {

	private static final String ID_A = "0123456789abcdef0123456789abcdef";

	private static final String ID_B = "fedcba9876543210fedcba9876543210";

	private static final HoldId A = HoldId.of("shop/1@a", ID_A, 7, Mode.EXCLUSIVE);

	private static final HoldId B = HoldId.of("shop/2@b", ID_B, 12, Mode.EXCLUSIVE);

	private static final String QUEUE = "lock:~q{qkm}order:42";

	@AutoClose
	private final Rig rig = new Rig();

	private final RedisServer server = this.rig.own(new RedisServer());

	private final Jedis redis = this.rig.own(this.server.connect());

	private final Instance app = this.rig.start(this.server, "distributed-lock.instance-name=shop");

	private final LockExecutor store = this.app.bean(LockExecutor.class);

	@Test
	void exclusiveHoldIsAStringWithItsHoldId() {
		acquire("order:42", A);
		assertThat(this.redis.keys("*")).containsExactly("lock:order:42");
		assertThat(this.redis.get("lock:order:42")).isEqualTo("shop/1@a:0123456789abcdef0123456789abcdef:7:x");
		assertThat(this.redis.pttl("lock:order:42")).isBetween(50_000L, 100_000L);
	}

	@Test
	void engineDrawsHoldIdsOfThatForm() {
		assertThat(this.app.locks().<String, RuntimeException>execute("key", (lease) -> this.redis.get("lock:key")))
			.matches("shop:[0-9a-f]{32}:1:x");
	}

	@ParameterizedTest
	@MethodSource
	void sharedHoldIsScoredByItsExpiryInMilliseconds(Mode mode, String stored) {
		long before = micros() / 1000;
		acquire("order:42", HoldId.of("shop/1@a", ID_A, 7, mode));
		assertThat(this.redis.zrange("lock:order:42", 0, -1)).containsExactly(stored);
		assertThat(this.redis.zscore("lock:order:42", stored).longValue() - 100_000).isBetween(before, micros() / 1000);
	}

	static Stream<Arguments> sharedHoldIsScoredByItsExpiryInMilliseconds() {
		return Stream.of(Arguments.of(Mode.READER, "shop/1@a:0123456789abcdef0123456789abcdef:7:0"),
				Arguments.of(Mode.READER_GROUP, "shop/1@a:0123456789abcdef0123456789abcdef:7:00"),
				Arguments.of(Mode.permits(25), "shop/1@a:0123456789abcdef0123456789abcdef:7:25"));
	}

	@Test
	void queueEntryIsArrivalStalenessAndHoldIdUnderTheInstanceId() {
		acquire("order:42", A);
		long before = micros();
		acquire("order:42", B);
		assertThat(this.redis.hkeys(QUEUE)).containsExactly("fedcba9876543210fedcba9876543210");
		String entry = this.redis.hget(QUEUE, ID_B);
		assertThat(entry).matches("\\d{16} \\d{13} shop/2@b:fedcba9876543210fedcba9876543210:12:x");
		long arrival = Long.parseLong(entry.substring(0, 16));
		assertThat(arrival).isBetween(before, micros());
		assertThat(entry.substring(17, 30)).isEqualTo(Long.toString(arrival / 1000 + 1500));
	}

	@Test
	void storedQueueEntryIsHandedTheKeyAndSentTheLocksName() {
		Queue<String> messages = this.server.overhear(this.rig);
		acquire("order:42", A);
		this.redis.hset(QUEUE, ID_B, "1700000000000000 9999999999999 old:fedcba9876543210fedcba9876543210:3:x");
		this.store.release("order:42", A, Duration.ZERO).join();
		assertThat(this.redis.get("lock:order:42")).isEqualTo("old:fedcba9876543210fedcba9876543210:3:x");
		eventually().untilAsserted(() -> assertThat(messages)
			.containsExactly("lock:~wake:fedcba9876543210fedcba9876543210 lock:order:42"));
	}

	@Test
	void readyWaiterIsGivenItsLeaseAndItAndTheNextAreToldOnTheirTurnChannels() {
		Queue<String> messages = this.server.overhear(this.rig);
		acquire("order:42", A);
		this.redis.hset(QUEUE, "b", "1700000000000000 9999999999999 old:b:3:x");
		// This entry lasts so long that its instance counts as resting, and is woken too.
		this.redis.hset(QUEUE, "c", "1700000000000001 9999999999999 old:c:4:x");
		this.redis.set("lock:~n{qkm}order:42", "90000 old:b:3:x");
		this.store.release("order:42", A, Duration.ZERO).join();

		assertThat(this.redis.get("lock:order:42")).isEqualTo("old:b:3:x");
		assertThat(this.redis.pttl("lock:order:42")).isBetween(45_000L, 90_000L);
		eventually().untilAsserted(
				() -> assertThat(messages).containsExactly("lock:~wake:b:turn granted 90000 old:b:3:x\nlock:order:42",
						"lock:~wake:c:turn next\nlock:order:42", "lock:~wake:c lock:order:42"));
	}

	@Test
	void manySharedHoldsHaveASummaryThatLooksExpired() {
		for (int i = 1; i <= 17; i++) {
			acquire("order:42", HoldId.of("shop/1@a", ID_A, i, Mode.permits(25)));
		}

		assertThat(this.redis.zrangeByScore("lock:order:42", 0, 0)).containsExactly("summary:0:0:25");
		assertThat(this.app.bean(LockAdmin.class).inspect("order:42").holders()).hasSize(17);
	}

	@Test
	void waiterWithALineBreakInItsNameCanBeInspected() {
		acquire("order:42", A);
		acquire("order:42", HoldId.of("my\nshop", ID_B, 1, Mode.EXCLUSIVE));
		assertThat(this.app.bean(LockAdmin.class).inspect("order:42").queue()).containsExactly("my shop");
	}

	@Test
	void minimumHoldLeavesAMarker() {
		acquire("order:42", A);
		this.store.release("order:42", A, Duration.ofHours(1)).join();
		assertThat(this.redis.get("lock:order:42")).isEqualTo("shop/1@a:0123456789abcdef0123456789abcdef:kept7:x");
	}

	@Test
	void counterIsADecimalNumberThatFollowsTheClockAndNeverExpires() {
		acquire("order:42", A);
		long before = micros();
		assertThat(this.store.fence("order:42", A, 1).join()).isBetween(before, micros());
		this.redis.set("lock:~f{qkm}", "8000000000000000");
		assertThat(this.store.fence("order:42", A, 1).join()).isEqualTo(8_000_000_000_000_001L);
		assertThat(this.redis.get("lock:~f{qkm}")).isEqualTo("8000000000000001");
		assertThat(this.redis.ttl("lock:~f{qkm}")).isEqualTo(-1);
	}

	@ParameterizedTest
	@CsvSource({ "order:42, lock:order:42, qkm", "~q, lock:~~q, 8yo", "a{b}c, lock:a{b}c, b",
			"größe, lock:größe, 2n4" })
	void companionsCarryTheTagOfTheLocksSlot(String key, String lock, String tag) {
		acquire(key, A);
		acquire(key, B);
		this.store.fence(key, A, 1).join();
		assertThat(this.redis.keys("*")).containsExactlyInAnyOrder(lock, "lock:~q{" + tag + "}" + key,
				"lock:~f{" + tag + "}");
	}

	private void acquire(String key, HoldId id) {
		this.store.acquire(key, id, Duration.ofSeconds(100), new AcquireOptions(true, true)).join();
	}

	private long micros() {
		List<String> time = this.redis.time();
		return Long.parseLong(time.get(0)) * 1_000_000 + Long.parseLong(time.get(1));
	}

}
