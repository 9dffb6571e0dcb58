package dev.distlock.faults;

import java.time.Duration;
import java.util.List;

import dev.distlock.Lease;
import dev.distlock.LockLostException;
import dev.distlock.LockRequest;
import dev.distlock.LockTemplate;
import dev.distlock.support.RedisServer;
import dev.distlock.support.Sentinels;
import dev.distlock.support.Slow;
import org.junit.jupiter.api.Test;
import redis.clients.jedis.args.ClientType;
import redis.clients.jedis.params.ClientKillParams;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

@Slow
class SentinelTests extends FaultTestCase {

	private final Sentinels redis = this.rig.own(new Sentinels());

	@Test
	void failoverBeforeReplicationLosesALockOnlyWithoutAcks() {
		LockTemplate trusting = connect(this.redis.settings());
		LockTemplate careful = connect(this.redis.settings(), "distributed-lock.replicas.acks=2");
		Lease confirmed = careful.acquire(LockRequest.of("confirmed").leaseTime(Duration.ofMinutes(10)));
		RedisServer master = this.redis.master();
		List<RedisServer> replicas = this.redis.replicas();
		replicas.forEach(RedisServer::freeze);
		master.call((it) -> it.clientKill(new ClientKillParams().type(ClientType.REPLICA)));

		assertUnavailable(careful).withMessageContaining("Only 0 of the 2 replicas");
		Lease unconfirmed = trusting.acquire(LONG_KEY.fenced());
		master.kill();
		replicas.forEach(RedisServer::thaw);
		this.redis.awaitMasterOtherThan(master);
		this.redis.rejoin(master);

		careful.executeWithoutResult(KEY.fenced(), (rival) -> {
			assertThat(unconfirmed.isHeld()).as("two holders").isTrue();
			assertThat(rival.fencingToken()).isGreaterThan(unconfirmed.fencingToken());
		});
		assertThat(trusting.tryAcquire("confirmed", Duration.ofSeconds(2))).isEmpty();
		assertThatExceptionOfType(LockLostException.class).isThrownBy(unconfirmed::close);
		confirmed.close();
	}

}
