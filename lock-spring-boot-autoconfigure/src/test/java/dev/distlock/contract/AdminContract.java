package dev.distlock.contract;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;

import dev.distlock.Lease;
import dev.distlock.LockAdmin;
import dev.distlock.LockLostException;
import dev.distlock.LockRequest;
import dev.distlock.support.Instance;
import org.assertj.core.groups.Tuple;
import org.junit.jupiter.api.Test;

import static dev.distlock.support.Rig.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

/** What an operator can see and do. */
public interface AdminContract {

	Instance first();

	Instance second();

	@Test
	default void operatorFindsTheHolderAndFreesTheKeyOnlyWithItsToken() {
		LockAdmin admin = second().bean(LockAdmin.class);
		assertThat(admin.inspect("order:1").holders()).isEmpty();
		LockRequest order = LockRequest.of("1").name("order").waitTime(PATIENCE);
		Lease stuck = first().locks().acquire(order);
		LockAdmin.Holder holder = admin.inspect("order:1").holders().get(0);
		assertThat(holder.instance()).isEqualTo("first");
		assertThat(holder.remaining()).isBetween(Duration.ofSeconds(10), Duration.ofSeconds(30));
		assertThat(first().bean(LockAdmin.class).heldHere()).extracting("key", "lock", "token", "thread")
			.containsExactly(Tuple.tuple("order:1", "order", holder.token(), Thread.currentThread().getName()));

		CompletableFuture<Lease> waiter = second().locks().acquireAsync(order);
		assertThatIllegalArgumentException().isThrownBy(() -> admin.forceRelease("order:1", "*"));
		assertThat(admin.forceRelease("order:1", holder.token())).isTrue();
		try (Lease successor = waiter.join()) {
			assertThat(admin.forceRelease("order:1", holder.token())).isFalse();
			assertThatExceptionOfType(LockLostException.class).isThrownBy(stuck::close);
			assertThat(first().locks().tryAcquire(successor.keys().get(0), Duration.ZERO)).isEmpty();
		}
	}

}
