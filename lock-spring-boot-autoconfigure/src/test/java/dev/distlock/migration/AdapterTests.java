package dev.distlock.migration;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.locks.Lock;
import java.util.stream.Stream;

import dev.distlock.LockAdmin;
import dev.distlock.LockKeyResolver;
import dev.distlock.LockLostException;
import dev.distlock.internal.sql.Dialect;
import dev.distlock.support.Instance;
import dev.distlock.support.SqlDatabase;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import net.javacrumbs.shedlock.core.LockProvider;
import net.javacrumbs.shedlock.core.SimpleLock;
import org.junit.jupiter.api.Test;

import org.springframework.integration.support.locks.LockRegistry;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.tuple;

/** What the locks of both adapters have in common. */
class AdapterTests extends MigrationTestCase {

	private static final Duration LONG = Duration.ofMinutes(1);

	private final List<String> both = Stream.concat(page("ShedLock").stream(), page("Spring Integration").stream())
		.toList();

	private final Instance app = start(this.both, SimpleMeterRegistry.class);

	@Test
	void eachKindOfLockHasItsOwnPrefixAndTheAdminKnowsItByItsMark() {
		whileHoldingOneOfEach(this.app, () -> {
			assertThat(this.redis.keys("*")).containsExactlyInAnyOrder("job-lock:default:report", "shop:report",
					"lock:report");
			assertAdminSeesAndFreesEach(this.app);
			assertThat(this.redis.keys("*")).containsExactly("lock:report");
		});
		assertThat(List.of("report", "lock-registry")).allSatisfy((tag) -> assertThat(this.app.bean(MeterRegistry.class)
			.counter("distlock.outcomes", "lock", tag, "outcome", "acquired")
			.count()).isOne());
	}

	@Test
	void adaptersWorkOnTheSqlStore() {
		SqlDatabase database = SqlDatabase.create(Dialect.H2);
		Instance sql = this.rig.start(database.storeSettings(this.both.toArray(String[]::new)),
				SqlDatabase.Beans.class);
		whileHoldingOneOfEach(sql, () -> {
			assertThat(database.keys("distlock_lock", "1 = 1")).containsExactlyInAnyOrder("job-lock:default:report",
					"shop:report", "lock:report");
			assertThat(sql.bean(LockProvider.class).lock(job("report", LONG))).isEmpty();
			assertAdminSeesAndFreesEach(sql);
		});
	}

	@Test
	void registryWithNoPrefixOfItsOwnSharesOrdinaryKeys() throws Exception {
		Instance plain = start(List.of("distributed-lock.adapters.lock-registry.enabled=true"), ReportWriter.class);
		Runnable registry = plain.bean(ReportWriter.class)::writeUnlessBusy;
		this.turns.during(registry,
				() -> assertThat(plain.bean(LockAdmin.class).heldHere()).map(LockAdmin.LocalHold::key)
					.containsExactly("report"));
		this.turns.assertTaken(registry,
				() -> this.app.locks().executeWithoutResult("report", (lease) -> this.turns.write()));
	}

	@Test
	void keyResolverIsNotAsked() {
		whileHoldingOneOfEach(start(this.both, Tenant.class), () -> assertThat(this.redis.keys("*"))
			.containsExactlyInAnyOrder("job-lock:default:report", "shop:report", "lock:acme:report"));
	}

	@Test
	void nameThatBeginsWithATildeIsRefused() {
		assertThatIllegalArgumentException().isThrownBy(() -> this.app.bean(LockProvider.class).lock(job("~x", LONG)))
			.withMessageContaining("reserved");
		assertThatIllegalArgumentException().isThrownBy(() -> this.app.bean(LockRegistry.class).obtain("~x"))
			.withMessageContaining("reserved");
	}

	private static void assertAdminSeesAndFreesEach(Instance instance) {
		LockAdmin admin = instance.bean(LockAdmin.class);
		assertThat(admin.heldHere()).extracting(LockAdmin.LocalHold::key, LockAdmin.LocalHold::lock)
			.containsExactlyInAnyOrder(tuple("~shedlock:report", "report"),
					tuple("~lock-registry:report", "lock-registry"), tuple("report", "unnamed"));
		for (String key : List.of("~shedlock:report", "~lock-registry:report")) {
			List<LockAdmin.Holder> holders = admin.inspect(key).holders();
			assertThat(holders).hasSize(1);
			assertThat(admin.forceRelease(key, holders.get(0).token())).isTrue();
			assertThat(admin.inspect(key).holders()).isEmpty();
		}
		assertThat(admin.inspect("report").holders()).hasSize(1);
	}

	private static void whileHoldingOneOfEach(Instance instance, Runnable check) {
		SimpleLock job = instance.bean(LockProvider.class).lock(job("report", LONG)).orElseThrow();
		Lock lock = instance.bean(LockRegistry.class).obtain("report");
		lock.lock();
		try {
			instance.locks().executeWithoutResult("report", (lease) -> check.run());
		}
		finally {
			job.unlock();
			try {
				lock.unlock();
			}
			catch (LockLostException freedByTheCheck) {
				// The lock is given up all the same.
			}
		}
	}

	static class Tenant implements LockKeyResolver {

		@Override
		public String resolve(String name, String key) {
			return "acme:" + key;
		}

	}

}
