package dev.distlock.migration;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;

import dev.distlock.support.Instance;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import net.javacrumbs.shedlock.core.LockExtender;
import net.javacrumbs.shedlock.core.LockProvider;
import net.javacrumbs.shedlock.core.SimpleLock;
import net.javacrumbs.shedlock.provider.redis.spring.RedisLockProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.annotation.Bean;
import org.springframework.data.redis.connection.RedisConnectionFactory;

import static dev.distlock.support.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNoException;

@ExtendWith(OutputCaptureExtension.class)
class ShedLockTests extends MigrationTestCase {

	private static final String KEY = "job-lock:default:report";

	private final Instance old = start(List.of(), TheirProvider.class, ReportJob.class);

	private final Instance fresh = start(page("ShedLock", "distributed-lock.lease-time=1s"), ReportJob.class,
			SimpleMeterRegistry.class);

	private static Runnable jobOf(Instance app) {
		return app.bean(ReportJob.class)::run;
	}

	@Test
	void oldAndNewInstancesTakeTurns() throws Exception {
		assertLocks(jobOf(this.old), KEY);
		assertLocks(jobOf(this.fresh), KEY);
		this.turns.assertTaken(jobOf(this.old), jobOf(this.fresh));
	}

	@Test
	void prefixCanMatchAnotherEnvironment() throws Exception {
		Instance staging = start(page("ShedLock", "distributed-lock.adapters.shedlock.key-prefix=job-lock:staging:"),
				ReportJob.class);
		LockProvider theirs = new RedisLockProvider(this.old.bean(RedisConnectionFactory.class), "staging");
		this.turns.assertTaken(() -> theirs.lock(job("report", Duration.ofMinutes(1))).ifPresent((lock) -> {
			this.turns.write();
			lock.unlock();
		}), jobOf(staging));
	}

	@Test
	void applicationsOwnProviderWinsWhileItExists() {
		Instance app = start(page("ShedLock"), TheirProvider.class, ReportJob.class);
		assertThat(app.bean(LockProvider.class)).isInstanceOf(RedisLockProvider.class);
		this.turns.during(jobOf(app), () -> {
			assertThat(this.redis.keys("*")).containsExactly(KEY);
			assertThat(app.holding()).isZero();
		});
	}

	@Test
	void applicationsOwnProviderMayWrapOurs() {
		Instance app = start(page("ShedLock"), Wrapper.class, ReportJob.class);
		this.turns.during(jobOf(app), () -> assertThat(app.holding()).isOne());
		assertThat(app.bean(Wrapper.class).asked).containsExactly("report");
	}

	@Test
	void lockLastsForLockAtMostForWhateverTheLeaseTimeAndCanBeExtended() {
		this.turns.during(jobOf(this.fresh), () -> {
			assertThat(remaining()).isBetween(Duration.ofMinutes(5), Duration.ofMinutes(11));
			LockExtender.extendActiveLock(Duration.ofHours(2), Duration.ZERO);
			assertThat(remaining()).isGreaterThan(Duration.ofHours(1));
		});
		assertThat(this.redis.keys("*")).isEmpty();
	}

	private Duration remaining() {
		return Duration.ofMillis(this.redis.<Long>call((it) -> it.pttl(KEY)));
	}

	@Test
	void overrunIsLoggedAndCountedAsLostAndItsUnlockSparesTheSuccessor(CapturedOutput log) {
		SimpleLock late = this.fresh.bean(LockProvider.class)
			.lock(job("slow-job", Duration.ofSeconds(1)))
			.orElseThrow();
		SimpleLock successor = eventually()
			.until(() -> this.old.bean(LockProvider.class).lock(job("slow-job", Duration.ofMinutes(1))),
					Optional::isPresent)
			.orElseThrow();
		assertThatNoException().isThrownBy(late::unlock);
		assertThat(this.redis.keys("*")).containsExactly("job-lock:default:slow-job");
		successor.unlock();
		eventually().untilAsserted(() -> {
			assertThat(this.fresh.bean(MeterRegistry.class)
				.counter("distlock.outcomes", "lock", "slow-job", "outcome", "lost")
				.count()).isOne();
			assertThat(log.getAll().lines()).anyMatch((line) -> line.contains("slow-job") && line.contains("lost"));
		});
	}

	static class TheirProvider {

		@Bean
		LockProvider lockProvider(RedisConnectionFactory redis) {
			return new RedisLockProvider(redis);
		}

	}

	static class Wrapper {

		final List<String> asked = new CopyOnWriteArrayList<>();

		@Bean
		LockProvider lockProvider(LockProvider ours) {
			return (job) -> {
				this.asked.add(job.getName());
				return ours.lock(job);
			};
		}

	}

}
