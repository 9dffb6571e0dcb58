package dev.distlock.leases;

import java.util.List;
import java.util.concurrent.atomic.AtomicLong;

import dev.distlock.Lease;
import dev.distlock.LockRequest;
import dev.distlock.LockTemplate;
import dev.distlock.support.ChildJvm;
import dev.distlock.support.FaultTestCase;
import dev.distlock.support.FirstClientOnly;
import dev.distlock.support.Puppet;
import dev.distlock.support.RedisServer;
import dev.distlock.support.Slow;
import org.junit.jupiter.api.Test;

import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabase;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabaseBuilder;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabaseType;

import static org.assertj.core.api.Assertions.assertThat;

class FencingTests extends FaultTestCase {

	private static final String CLAIM = "UPDATE account SET fence = :token WHERE id = 1 AND fence <= :token";

	private static final String WRITE = "UPDATE account SET balance = 50 WHERE id = 1 AND fence = :token";

	private final RedisServer redis = this.rig.own(new RedisServer());

	@Test
	@FirstClientOnly
	@Slow
	void claimAndCheckRefuseAHolderThatWasFrozenPastItsLease() throws Exception {
		EmbeddedDatabase database = new EmbeddedDatabaseBuilder().setType(EmbeddedDatabaseType.H2)
			.generateUniqueName(true)
			.build();
		this.rig.own(database::shutdown);
		JdbcClient sql = JdbcClient.create(database);
		sql.sql("CREATE TABLE account AS SELECT 1 id, 40 balance, CAST(0 AS BIGINT) fence").update();
		ChildJvm stalled = this.rig.own(Puppet.start(this.redis, "distributed-lock.lease-time=1500ms"));
		long stale = Long.parseLong(stalled.ask("hold key"));
		assertThat(run(sql, CLAIM, stale)).isOne();
		stalled.freeze();
		connect(this.redis.settings()).executeWithoutResult(KEY.fenced(), (lease) -> {
			assertThat(run(sql, CLAIM, lease.fencingToken())).isOne();
			stalled.thaw();
			assertThat(run(sql, WRITE, stale)).isZero();
			assertThat(run(sql, CLAIM, stale)).isZero();
			assertThat(run(sql, WRITE, lease.fencingToken())).isOne();
		});
		assertThat(stalled.ask("held?")).isEqualTo("false");
	}

	private static int run(JdbcClient sql, String statement, long token) {
		return sql.sql(statement).param("token", token).update();
	}

	@Test
	@Slow
	@FirstClientOnly
	void manyFencedKeysNeedBoundedStorageAndTokensRiseAfterADataLoss() throws Exception {
		LockTemplate locks = connect(this.redis.settings());
		AtomicLong highest = new AtomicLong();
		this.rig.inParallel(16, (number) -> {
			for (int i = number; i < 100_000; i += 16) {
				highest.accumulateAndGet(locks.execute(LockRequest.of("key" + i).fenced(), Lease::fencingToken),
						Math::max);
			}
		});
		assertThat(this.redis.keys("*").size()).isBetween(16_000, 16_384);
		this.redis.kill();
		this.redis.start();
		assertThat(token(locks)).isGreaterThan(highest.get());
	}

	@Test
	void tokensRiseWhileTheClockIsBehindTheCounter() {
		LockTemplate locks = connect(this.redis.settings());
		long ahead = token(locks) + 3_600_000_000L;
		String counter = this.redis.keys("lock:~f*").iterator().next();
		this.redis.call((it) -> it.set(counter, Long.toString(ahead)));
		assertThat(List.of(token(locks), token(locks))).containsExactly(ahead + 1, ahead + 2);
	}

	private static long token(LockTemplate locks) {
		return locks.execute(KEY.fenced(), Lease::fencingToken);
	}

}
