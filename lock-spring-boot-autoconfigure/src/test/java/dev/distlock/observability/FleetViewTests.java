package dev.distlock.observability;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;

import dev.distlock.FleetView;
import dev.distlock.Lease;
import dev.distlock.LockAdmin;
import dev.distlock.LockRequest;
import dev.distlock.support.InMemoryTestCase;
import org.assertj.core.groups.Tuple;
import org.junit.jupiter.api.Test;
import org.slf4j.MDC;

import static dev.distlock.support.Rig.PATIENCE;
import static dev.distlock.support.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;

/** What an operator sees of another instance's locks. */
class FleetViewTests extends InMemoryTestCase {

	@Test
	void fleetViewNamesAnotherInstancesHolderItsTraceAndItsWaiter() {
		String typed = "a b\n'%s' <i>\f锁+%";
		LockRequest stuck = LockRequest.of(typed).name("stuck").waitTime(PATIENCE);
		MDC.put("traceId", "4bf92f35");
		Lease holder = this.here.acquire(stuck);
		MDC.clear();
		CompletableFuture<Lease> waiter = this.here.acquireAsync(stuck);
		FleetView view = eventually().pollInterval(Duration.ofMillis(100))
			.until(() -> this.second.bean(LockAdmin.class).fleet("stuck", null), (it) -> !it.waits().isEmpty());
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

}
