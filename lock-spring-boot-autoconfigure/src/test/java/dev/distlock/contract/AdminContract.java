package dev.distlock.contract;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;

import dev.distlock.FleetView;
import dev.distlock.Lease;
import dev.distlock.LockAdmin;
import dev.distlock.LockLostException;
import dev.distlock.LockRequest;
import dev.distlock.internal.store.Inspector;
import dev.distlock.internal.store.ReportStore;
import dev.distlock.support.Instance;
import org.assertj.core.groups.Tuple;
import org.junit.jupiter.api.Test;
import org.slf4j.MDC;

import static dev.distlock.support.Rig.PATIENCE;
import static dev.distlock.support.Rig.eventually;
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

	@Test
	default void fleetViewNamesAnotherInstancesHolderItsTraceAndItsWaiter() {
		String typed = "a b\n'%s' <i>\f锁+%";
		LockRequest stuck = LockRequest.of(typed).name("stuck").waitTime(PATIENCE);
		MDC.put("traceId", "4bf92f35");
		Lease holder = first().locks().acquire(stuck);
		MDC.clear();
		CompletableFuture<Lease> waiter = first().locks().acquireAsync(stuck);
		FleetView view = eventually().pollInterval(Duration.ofMillis(100))
			.until(() -> second().bean(LockAdmin.class).fleet("stuck", null), (it) -> !it.waits().isEmpty());
		holder.close();
		waiter.join().close();
		String thread = Thread.currentThread().getName();
		assertThat(view.holds()).extracting("key", "lock", "instance", "thread", "traceId")
			.containsExactly(Tuple.tuple("stuck:" + typed, "stuck", "first", thread, "4bf92f35"));
		assertThat(view.holds().get(0).age()).isBetween(Duration.ofSeconds(1), PATIENCE);
		assertThat(view.waits()).extracting("key", "instance", "traceId")
			.containsExactly(Tuple.tuple("stuck:" + typed, "first", null));
		assertThat(view.truncated()).isFalse();
	}

	@Test
	default void boardKeepsEachAuthorsLastReportUntilItExpiresOrIsTakenDown() {
		ReportStore board = first().bean(Inspector.class).reports();
		Callable<List<String>> texts = () -> second().bean(Inspector.class)
			.reports()
			.read(ReportStore.Topic.BLOCKED)
			.join()
			.stream()
			.map(ReportStore.Posting::text)
			.toList();
		board.post(ReportStore.Topic.BLOCKED, "a", "old\n", PATIENCE.multipliedBy(2)).join();
		board.post(ReportStore.Topic.BLOCKED, "a", "new\n", PATIENCE.multipliedBy(2)).join();
		board.post(ReportStore.Topic.BLOCKED, "b", "brief\n", Duration.ofMillis(50)).join();
		eventually().until(texts, List.of("new\n")::equals);
		board.post(ReportStore.Topic.BLOCKED, "a", "", Duration.ZERO).join();
		eventually().until(texts, List::isEmpty);
	}

}
