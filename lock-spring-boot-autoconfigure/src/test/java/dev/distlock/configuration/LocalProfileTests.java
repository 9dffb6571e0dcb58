package dev.distlock.configuration;

import java.time.Duration;
import java.util.List;

import dev.distlock.Lease;
import dev.distlock.LockRequest;
import dev.distlock.support.Instance;
import dev.distlock.support.Rig;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatException;

@ExtendWith(OutputCaptureExtension.class)
class LocalProfileTests {

	private static final List<String> MEMORY = List.of("distributed-lock.store=memory");

	@AutoClose
	private final Rig rig = new Rig();

	@Test
	void locksWorkWithNoRedisAndTheLogAndHealthSayHowFar(CapturedOutput log) {
		Instance app = this.rig.start(MEMORY);
		app.locks()
			.executeWithoutResult("key", (lease) -> assertThat(app.locks().tryAcquire("key", Duration.ZERO)).isEmpty());
		assertThat(log).contains("excludes nobody outside this JVM");
		Health health = app.bean(HealthIndicator.class).health();
		assertThat(health.getStatus().getCode()).isEqualTo("UP");
		assertThat(health.getDetails().get("warning")).asString().contains("excludes nobody outside this JVM");
	}

	@Test
	void fencingTokensRiseAcrossARestart() {
		LockRequest fenced = LockRequest.of("key").fenced();
		long before = this.rig.start(MEMORY).locks().execute(fenced, Lease::fencingToken);
		long after = this.rig.start(MEMORY).locks().execute(fenced, Lease::fencingToken);
		assertThat(after).isGreaterThan(before);
	}

	@Test
	void askingToTurnLocksOffPointsToIt() {
		assertThatException().isThrownBy(() -> this.rig.start(List.of("distributed-lock.enabled=false")))
			.withMessageContaining("distributed-lock.store=memory");
	}

}
