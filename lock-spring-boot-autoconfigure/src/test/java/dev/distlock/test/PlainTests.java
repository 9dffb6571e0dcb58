package dev.distlock.test;

import java.util.stream.IntStream;

import dev.distlock.LockBusyException;
import dev.distlock.LockLostException;
import dev.distlock.LockRequest;
import dev.distlock.LockUnavailableException;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Mono;

import static dev.distlock.support.Rig.PATIENCE;
import static dev.distlock.support.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.fail;

class PlainTests {

	@AutoClose
	private final InMemoryLocks locks = new InMemoryLocks("distributed-lock.wait-time=0");

	private final Orders orders = this.locks.proxy(new Orders());

	@Test
	void orderIsNotPaidWhileItIsLockedElsewhere() {
		try (var elsewhere = this.locks.holdElsewhere("order:42")) {
			assertThatExceptionOfType(LockBusyException.class)
				.isThrownBy(() -> this.orders.pay(42, () -> fail("paid")));
		}
		this.orders.pay(42, () -> assertThat(this.locks.heldKeys()).containsExactly("order:42"));
	}

	@Test
	void leaseIsLostAtOnce() {
		assertThatExceptionOfType(LockLostException.class).isThrownBy(() -> this.orders.pay(42, () -> {
			this.locks.loseLease("order:42");
			assertThat(this.locks.template().current().orElseThrow().isHeld()).isFalse();
		}));
		assertThat(this.locks.heldKeys()).isEmpty();
		assertThatIllegalStateException().isThrownBy(() -> this.locks.loseLease("order:42"));
	}

	@Test
	void outageLastsUntilTheReset() {
		this.locks.holdElsewhere("order:42");
		assertThatIllegalStateException().isThrownBy(() -> this.locks.holdElsewhere("order:42"));
		this.locks.setUnavailable(true);
		assertThatExceptionOfType(LockUnavailableException.class)
			.isThrownBy(() -> this.orders.pay(1, () -> fail("paid")));
		this.locks.reset();
		this.orders.pay(42, () -> assertThat(this.locks.heldKeys()).hasSize(1));
	}

	@Test
	void otherFacesShareTheLocks() {
		try (var candidacy = this.locks.leaderElection().stand("leader", (term) -> {
		})) {
			eventually().until(candidacy::isLeader);
			assertThat(this.locks.admin().inspect("leader").holders()).extracting("permits").containsExactly(1);
			assertThatExceptionOfType(LockBusyException.class)
				.isThrownBy(this.locks.reactiveTemplate().execute("leader", Mono::just)::block);
		}
	}

	@Test
	void thousandKeysDoNotOverflowTheStack() {
		LockRequest many = LockRequest.of(IntStream.range(0, 1000).mapToObj(Integer::toString).toList());
		this.locks.template()
			.executeWithoutResult(many.waitTime(PATIENCE), (lease) -> assertThat(this.locks.heldKeys()).hasSize(1000));
	}

	@Test
	void readLockIsRefusedWhereRedlockWouldRefuseIt() {
		try (InMemoryLocks redlock = new InMemoryLocks(
				"distributed-lock.redlock.nodes=redis://a,redis://b,redis://c")) {
			assertThatIllegalArgumentException()
				.isThrownBy(() -> redlock.template().acquire(LockRequest.of("key").shared()))
				.withMessageContaining("majorities");
		}
	}

}
