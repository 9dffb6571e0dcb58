package dev.distlock.internal.store.redis;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;

import dev.distlock.internal.store.AcquireOptions;
import dev.distlock.internal.store.AcquireResult;
import dev.distlock.internal.store.HoldId;
import dev.distlock.internal.store.LockExecutor;
import dev.distlock.internal.store.Mode;
import dev.distlock.support.RedisServer;
import dev.distlock.support.Rig;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import redis.clients.jedis.Jedis;

import static org.assertj.core.api.Assertions.assertThat;

/** Among many shared holders, the summary must give the answer that a count would. */
class CapacityTests {

	private static final List<Mode> MODES = List.of(Mode.READER, Mode.READER_GROUP, Mode.permits(19), Mode.permits(22),
			Mode.permits(30), Mode.EXCLUSIVE);

	@AutoClose
	private final Rig rig = new Rig();

	private final RedisServer server = this.rig.own(new RedisServer());

	private final Jedis redis = this.rig.own(this.server.connect());

	private final LockExecutor store = this.rig.start(this.server).bean(LockExecutor.class);

	private final List<HoldId> holders = new ArrayList<>();

	@Test
	void admitsExactlyThoseWhoFitWhileOlderInstancesComeAndGo() {
		Random random = new Random(1);
		int summarised = 0;
		for (int step = 0; step < 4000; step++) {
			// Long runs of one mode let the key fill up.
			Mode mode = MODES.get((random.nextInt(8) == 0) ? random.nextInt(MODES.size()) : (step / 200) % 5);
			HoldId id = HoldId.of("name", "a".repeat(32), step, mode);
			boolean fits = fits(mode);
			if (!this.holders.isEmpty() && random.nextInt(fits ? 5 : 2) == 0) {
				leave(this.holders.remove(random.nextInt(this.holders.size())), random.nextBoolean());
				continue;
			}
			if (fits && !mode.isExclusive() && random.nextInt(10) == 0) {
				enterAsFormat1Does(id);
			}
			else {
				assertThat(acquire(id)).as("%s beside %s", id, this.holders).isEqualTo(fits);
			}
			if (fits) {
				this.holders.add(id);
				summarised += mode.isExclusive() ? 0 : (int) this.redis.zcount("lock:key", 0, 0);
			}
		}
		assertThat(summarised).isGreaterThan(200);
	}

	@Test
	void keyGoesWithItsLastHolderAndLeavesNoSummary() {
		for (int i = 0; i < 20; i++) {
			this.holders.add(HoldId.of("name", "a".repeat(32), i, Mode.READER));
			acquire(this.holders.get(i));
		}
		this.holders.forEach((holder) -> leave(holder, false));

		assertThat(this.server.keys("*")).isEmpty();
	}

	private boolean fits(Mode mode) {
		List<Mode> all = new ArrayList<>(this.holders.stream().map(HoldId::mode).toList());
		all.add(mode);
		return all.stream()
			.allMatch((one) -> one.isReader() || (all.size() <= (one.isExclusive() ? 1 : one.capacity())
					&& all.stream().noneMatch(Mode::isGroup)));
	}

	private boolean acquire(HoldId id) {
		return this.store.acquire("key", id, Duration.ofMinutes(10), new AcquireOptions(true, false))
			.join() instanceof AcquireResult.Won;
	}

	private void enterAsFormat1Does(HoldId id) {
		this.redis.zremrangeByScore("lock:key", Double.NEGATIVE_INFINITY, (double) System.currentTimeMillis());
		this.redis.zadd("lock:key", (double) System.currentTimeMillis() + 600_000, id.text());
	}

	private void leave(HoldId id, boolean byExpiry) {
		if (byExpiry && !this.holders.isEmpty()) {
			this.redis.zadd("lock:key", 1, id.text());
		}
		else {
			assertThat(this.store.release("key", id, Duration.ZERO).join()).isTrue();
			if (this.holders.isEmpty()) {
				assertThat(this.redis.exists("lock:key")).isFalse();
			}
		}
	}

}
