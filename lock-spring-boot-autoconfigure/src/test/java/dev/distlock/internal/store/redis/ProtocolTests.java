package dev.distlock.internal.store.redis;

import java.time.Duration;

import dev.distlock.internal.store.Attempt;
import dev.distlock.internal.store.LockExecutor;
import dev.distlock.internal.store.Mode;
import dev.distlock.internal.store.Token;
import dev.distlock.support.RedisServer;
import dev.distlock.support.Rig;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

import static org.assertj.core.api.Assertions.assertThat;

/** Commands that come twice, late or never, sent to a real Redis one at a time. */
class ProtocolTests {

	private static final Duration LEASE = Duration.ofSeconds(100);

	@AutoClose
	private final Rig rig = new Rig();

	private final RedisServer redis = this.rig.own(new RedisServer());

	private final LockExecutor store = this.rig.start(this.redis).bean(LockExecutor.class);

	@Test
	void repeatedAcquireFindsItsOwnTokenAndNeverShortensTheLease() {
		assertThat(acquire(token('a', 1))).isEqualTo(Attempt.WON);
		assertThat(
				this.store.acquire("key", token('a', 1), Duration.ofSeconds(1), new LockExecutor.Approach(true, true))
					.join())
			.isEqualTo(Attempt.WON);
		assertThat(this.store.renew("key", token('a', 1), Duration.ofSeconds(1)).join()).isTrue();
		assertThat(millisLeft()).isGreaterThan(50_000);
	}

	@Test
	void releaseReservesTheKeyForTheFirstInTheQueueWhoMustClaimIt() {
		acquire(token('a', 1));
		acquire(token('c', 1));
		acquire(token('b', 1));
		release(token('a', 1));
		assertThat(holder()).isEqualTo(token('c', 1).text());
		assertThat(millisLeft()).isLessThanOrEqualTo(1000);
		assertThat(acquire(token('c', 1))).isEqualTo(Attempt.WON);
		assertThat(millisLeft()).isGreaterThan(50_000);
	}

	@Test
	void lateCommandsOfADeadTokenLeaveItsSuccessorsPlaceAlone() {
		acquire(token('a', 1));
		acquire(token('b', 10));
		acquire(token('c', 1));
		acquire(token('b', 9));
		assertThat(release(token('b', 9))).isFalse();
		release(token('a', 1));
		assertThat(holder()).isEqualTo(token('b', 10).text());
	}

	private static Token token(char instance, int sequence) {
		return Token.of("name", String.valueOf(instance).repeat(32), sequence, Mode.EXCLUSIVE);
	}

	private Attempt acquire(Token token) {
		return this.store.acquire("key", token, LEASE, new LockExecutor.Approach(true, true)).join();
	}

	private boolean release(Token token) {
		return this.store.release("key", token, Duration.ZERO).join();
	}

	private String holder() {
		return this.redis.call((it) -> it.get("lock:key"));
	}

	private long millisLeft() {
		return this.redis.call((it) -> it.pttl("lock:key"));
	}

}
