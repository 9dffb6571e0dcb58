package dev.distlock.migration;

import java.time.Duration;

import dev.distlock.LockRequest;
import dev.distlock.manual.OrderService;
import dev.distlock.support.Instance;
import org.junit.jupiter.api.Test;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.params.SetParams;

import static org.assertj.core.api.Assertions.assertThat;

class HandWrittenTests extends MigrationTestCase {

	private static final String KEY = "mutex:order:42";

	private final Instance fresh = start(page("A hand-written lock"), OrderService.class);

	@Test
	void oldAndNewInstancesTakeTurns() throws Exception {
		try (Jedis old = this.redis.connect()) {
			this.turns.assertTaken(() -> {
				if (old.set(KEY, "theirs", SetParams.setParams().nx().px(60_000)) != null) {
					this.turns.write();
					old.del(KEY);
				}
			}, () -> this.fresh.bean(OrderService.class).pay(42));
		}
	}

	@Test
	void foreignHolderIsPolledOftenButNotInATightLoop() {
		this.redis.call((it) -> it.set(KEY, "theirs", SetParams.setParams().px(60_000)));
		long before = this.redis.calls("evalsha");
		assertThat(this.fresh.locks().tryAcquire(LockRequest.of("42").name("order"), Duration.ofMillis(1500)))
			.isEmpty();
		// Every 10 to 50 ms makes 30 to 150. Twice a second would make 5 at most.
		assertThat(this.redis.calls("evalsha") - before).isBetween(10L, 160L);
	}

}
