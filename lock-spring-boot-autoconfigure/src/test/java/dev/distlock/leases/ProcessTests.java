package dev.distlock.leases;

import java.util.concurrent.Future;

import dev.distlock.Lease;
import dev.distlock.LockRequest;
import dev.distlock.LockTemplate;
import dev.distlock.support.ChildJvm;
import dev.distlock.support.Puppet;
import dev.distlock.support.RedisServer;
import dev.distlock.support.Rig;
import dev.distlock.support.Slow;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

import static dev.distlock.support.Rig.PATIENCE;
import static dev.distlock.support.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;

/** Locks between separate JVMs. */
class ProcessTests {

	@AutoClose
	private final Rig rig = new Rig();

	private final RedisServer redis = this.rig.own(new RedisServer());

	@Test
	void twoProcessesThatAdd10And20To40Get70OnlyWithTheLock() throws Exception {
		ChildJvm ten = this.rig.own(Puppet.start(this.redis, "distributed-lock.wait-time=40s"));
		ChildJvm twenty = this.rig.own(Puppet.start(this.redis, "distributed-lock.wait-time=40s"));
		assertThat(race(ten, twenty, "add")).isIn("50", "60");
		for (int round = 0; round < 10; round++) {
			assertThat(race(ten, twenty, "add-locked")).isEqualTo("70");
		}
	}

	private String race(ChildJvm ten, ChildJvm twenty, String command) throws InterruptedException {
		this.redis.call((it) -> it.mset("value", "40", "reads", "0"));
		ten.tell(command + " 10");
		twenty.tell(command + " 20");
		// Nobody writes until each has either read or joined the queue.
		eventually().until(() -> Long.parseLong(this.redis.call((it) -> it.get("reads"))) + this.redis.queued() == 2);
		this.redis.call((it) -> it.rpush("go-on", "", ""));
		ten.next();
		twenty.next();
		return this.redis.call((it) -> it.get("value"));
	}

	@Test
	@Slow
	void killedHolderBlocksOthersForAtMostOneLease() throws Exception {
		ChildJvm holder = this.rig.own(Puppet.start(this.redis, "distributed-lock.lease-time=2s"));
		LockTemplate locks = this.rig.start(this.redis).locks();
		holder.ask("hold key");
		Future<Boolean> waiter = this.rig
			.async(() -> locks.execute(LockRequest.of("key").waitTime(PATIENCE), Lease::isHeld));
		eventually().until(() -> this.redis.queued() == 1);
		holder.close();
		long left = this.redis.call((it) -> it.pttl("lock:key"));
		assertThat(left).isBetween(1L, 2000L);
		assertThat(waiter.get()).isTrue();
	}

}
