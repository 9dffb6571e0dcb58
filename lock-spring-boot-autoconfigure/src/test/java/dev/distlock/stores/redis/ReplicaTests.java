package dev.distlock.stores.redis;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.Future;

import dev.distlock.Lease;
import dev.distlock.LockLostException;
import dev.distlock.LockTemplate;
import dev.distlock.LockUnavailableException;
import dev.distlock.internal.store.JobStore;
import dev.distlock.internal.store.LockExecutor;
import dev.distlock.support.FaultTestCase;
import dev.distlock.support.FirstClientOnly;
import dev.distlock.support.Instance;
import dev.distlock.support.RedisServer;
import dev.distlock.support.Relay;
import dev.distlock.support.Rig;
import org.junit.jupiter.api.Test;

import org.springframework.boot.health.contributor.HealthIndicator;

import static dev.distlock.support.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatException;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

class ReplicaTests extends FaultTestCase {

	private final RedisServer master = this.rig.own(new RedisServer("repl-diskless-sync-delay 0"));

	private final RedisServer replica = this.rig.own(new RedisServer("replicaof 127.0.0.1 " + this.master.port()));

	private final LockTemplate locks = connect(this.master.settings(), "distributed-lock.replicas.acks=1",
			"distributed-lock.replicas.timeout=300ms");

	@Test
	void acquisitionIsConfirmedWithinItsOwnRoundTripAndAReleaseNotAtAll() throws Exception {
		Relay relay = this.rig.own(new Relay(this.master.port()));
		LockTemplate distant = connect(relay.settings(), "distributed-lock.replicas.acks=1",
				"distributed-lock.replicas.timeout=5m", "distributed-lock.command-timeout=10m");
		long before = this.master.calls("wait");
		relay.holdReplies();
		Future<Lease> lease = this.rig.async(() -> distant.acquire(LONG_KEY));
		eventually().until(() -> this.master.calls("wait") > before);
		relay.heal();
		lease.get().close();
		assertThat(this.master.calls("wait")).isEqualTo(before + 1);
	}

	@Test
	void busyLockIsBusyWithoutReplicas() {
		this.master.call((it) -> it.set("lock:key", "another's"));
		this.replica.freeze();
		for (int i = 0; i < 3; i++) {
			assertThat(this.locks.tryAcquire(KEY, Duration.ZERO)).isEmpty();
		}
	}

	@Test
	void unconfirmedAcquisitionIsUndone() {
		this.replica.freeze();
		assertUnavailable(this.locks).withMessageContaining("Only 0 of the 1 replicas");
		eventually().until(() -> this.master.keys("*").isEmpty());
	}

	@Test
	void unconfirmedRenewalIsNotUndoneButDoesNotCount() {
		Lease lease = this.locks.acquire(KEY.leaseTime(Duration.ofSeconds(2)));
		this.replica.freeze();
		eventually().until(() -> !lease.isHeld());
		assertThat(this.master.keys("*")).containsExactly("lock:key");
		assertThatExceptionOfType(LockLostException.class).isThrownBy(lease::close)
			.withMessageContaining("could not be renewed");
	}

	@Test
	void unconfirmedClaimOfATickDoesNotCount() {
		JobStore jobs = start(this.master.settings(), "distributed-lock.replicas.acks=1").warmedUp()
			.bean(LockExecutor.class)
			.jobs();
		this.replica.freeze();
		assertThatException().isThrownBy(jobs.write(new JobStore.Entry("job", 1, "claim"), Duration.ofMinutes(1))::join)
			.withMessageContaining("Only 0 of the 1 replicas");
	}

	@Test
	void unconfirmedFencingTokenIsNotUsed() {
		this.locks.executeWithoutResult(KEY, (lease) -> {
			this.replica.freeze();
			assertThatExceptionOfType(LockUnavailableException.class)
				.isThrownBy(() -> this.locks.execute(KEY.fenced().waitTime(Duration.ZERO), Lease::fencingToken));
		});
	}

	@Test
	@FirstClientOnly
	void staticReplicasThatServeReadsWorkButCannotAcknowledge() {
		List<String> settings = Rig.with(this.master.settings(), "spring.data.redis.lettuce.read-from=replica",
				"spring.data.redis.masterreplica.nodes=127.0.0.1:" + this.master.port() + ",127.0.0.1:"
						+ this.replica.port());
		Instance app = this.rig.start(settings);
		LockTemplate reading = app.locks();
		reading.acquire(KEY).close();
		assertThat(app.bean(HealthIndicator.class).health().getDetails()).containsEntry("replicaAcks", 0)
			.containsKey("warning");
		this.replica.freeze();
		reading.executeWithoutResult(KEY.fenced(), (lease) -> assertThat(this.master.keys("*")).contains("lock:key"));
		this.replica.thaw();
		assertThatException().isThrownBy(() -> this.rig.start(Rig.with(settings, "distributed-lock.replicas.acks=1")))
			.withMessageContaining("replicas.acks needs");
	}

	@Test
	void refusedWaitLeavesNoLock() {
		this.master.call((it) -> it.aclSetUser("default", "-wait"));
		assertUnavailable(this.locks).withMessageContaining("NOPERM");
		eventually().until(() -> this.master.keys("*").isEmpty());
	}

}
