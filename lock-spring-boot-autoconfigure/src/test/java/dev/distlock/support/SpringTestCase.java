package dev.distlock.support;

import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;

import dev.distlock.Lease;
import dev.distlock.LockTemplate;
import org.junit.jupiter.api.AutoClose;

import org.springframework.util.function.SingletonSupplier;

import static dev.distlock.support.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;

/** A Redis, and a rival instance that shows from outside whether a key is held. */
public abstract class SpringTestCase {

	@AutoClose
	protected final Rig rig = new Rig();

	protected final RedisServer redis = this.rig.own(new RedisServer());

	private final Supplier<LockTemplate> rival = SingletonSupplier.of(() -> start().locks());

	protected Instance start(Class<?>... beans) {
		return start(List.of(), beans);
	}

	/** Returns an instance that is connected. */
	protected Instance start(List<String> settings, Class<?>... beans) {
		return this.rig.start(Rig.with(this.redis.settings(), settings.toArray(String[]::new)), beans).warmedUp();
	}

	protected LockTemplate rival() {
		return this.rival.get();
	}

	protected boolean isLocked(String key) {
		return this.redis.call((it) -> it.exists("lock:" + key));
	}

	protected void delete(String key) {
		this.redis.call((it) -> it.del("lock:" + key));
	}

	/** Returns once a renewal has noticed. */
	protected void lose(Lease lease) {
		delete(lease.keys().get(0));
		eventually().until(() -> !lease.isHeld());
	}

	protected void assertStaysLocked(String key) {
		assertThat(rival().tryAcquire(key, Duration.ofMillis(200))).isEmpty();
	}

}
