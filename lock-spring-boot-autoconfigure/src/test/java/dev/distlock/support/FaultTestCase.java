package dev.distlock.support;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.Future;

import dev.distlock.Lease;
import dev.distlock.LockRequest;
import dev.distlock.LockTemplate;
import dev.distlock.LockUnavailableException;
import org.assertj.core.api.ThrowableAssertAlternative;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;

import static dev.distlock.support.Rig.PATIENCE;
import static dev.distlock.support.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

/**
 * Faults are tried with the client that the system property names. The Maven profile
 * {@code faults} finds these tests by their tag, and runs them again with Jedis.
 */
@Tag("each-client")
public abstract class FaultTestCase {

	public static final LockRequest KEY = LockRequest.of("key").waitTime(PATIENCE);

	/** Outlasts any test, so a key that goes away was removed and did not expire. */
	public static final LockRequest LONG_KEY = KEY.leaseTime(Duration.ofMinutes(10));

	public static final String CLIENT = System.getProperty("distlock.test.client", "lettuce");

	@AutoClose
	protected final Rig rig = new Rig();

	protected Instance start(List<String> server, String... settings) {
		return this.rig.start(Rig.with(Rig.with(server, "spring.data.redis.client-type=" + CLIENT), settings));
	}

	/** Returns a template that is connected, and has its scripts loaded. */
	protected LockTemplate connect(List<String> server, String... settings) {
		return start(server, settings).warmedUp().locks();
	}

	protected Future<Boolean> queue(LockTemplate locks, Topology redis) {
		long before = redis.queued();
		Future<Boolean> waiter = this.rig.async(() -> locks.execute(KEY, Lease::isHeld));
		eventually().until(() -> redis.queued() > before);
		return waiter;
	}

	protected static void assertHolds(Lease lease, Duration time) {
		eventually().during(time).failFast(() -> !lease.isHeld()).until(lease::isHeld);
	}

	protected static ThrowableAssertAlternative<LockUnavailableException> assertUnavailable(LockTemplate locks) {
		return assertThatExceptionOfType(LockUnavailableException.class)
			.isThrownBy(() -> locks.tryAcquire(LONG_KEY, Duration.ofMillis(200)));
	}

}
