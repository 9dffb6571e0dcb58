package dev.distlock.spring;

import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;

import dev.distlock.Lease;
import dev.distlock.LockTemplate;
import dev.distlock.support.Instance;
import dev.distlock.support.RedisServer;
import dev.distlock.support.Rig;
import org.junit.jupiter.api.AutoClose;

import org.springframework.util.function.SingletonSupplier;

import static dev.distlock.support.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;

/** A Redis, and a rival instance that shows from outside whether a key is held. */
abstract class SpringTestCase {

	@AutoClose
	final Rig rig = new Rig();

	final RedisServer redis = this.rig.own(new RedisServer());

	private final Supplier<LockTemplate> rival = SingletonSupplier.of(() -> start().locks());

	Instance start(Class<?>... beans) {
		return start(List.of(), beans);
	}

	/** Returns an instance that is connected. */
	Instance start(List<String> settings, Class<?>... beans) {
		return this.rig.start(Rig.with(this.redis.settings(), settings.toArray(String[]::new)), beans).warmedUp();
	}

	LockTemplate rival() {
		return this.rival.get();
	}

	boolean isLocked(String key) {
		return this.redis.call((it) -> it.exists("lock:" + key));
	}

	void delete(String key) {
		this.redis.call((it) -> it.del("lock:" + key));
	}

	/** Returns once a renewal has noticed. */
	void lose(Lease lease) {
		delete(lease.keys().get(0));
		eventually().until(() -> !lease.isHeld());
	}

	void assertStaysLocked(String key) {
		assertThat(rival().tryAcquire(key, Duration.ofMillis(200))).isEmpty();
	}

}
