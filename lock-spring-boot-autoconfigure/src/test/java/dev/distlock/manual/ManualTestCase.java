package dev.distlock.manual;

import java.util.List;

import dev.distlock.LockBusyException;
import dev.distlock.LockRequest;
import dev.distlock.LockTemplate;
import dev.distlock.support.Docs;
import dev.distlock.support.Instance;
import dev.distlock.support.RedisServer;
import dev.distlock.support.Rig;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.TestInstance;
import redis.clients.jedis.Jedis;

import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

/** One Redis for all the tests of a class, and a rival instance that uses it too. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class ManualTestCase {

	@AutoClose
	final Rig rig = new Rig();

	final RedisServer redis = this.rig.own(new RedisServer());

	final LockTemplate rival = start(List.of()).locks();

	/** Starts an instance with these settings, but on this Redis whatever they name. */
	Instance start(List<String> settings, Class<?>... beans) {
		return this.rig.start(Docs.on(this.redis, settings), beans);
	}

	/** Frees the keys that a minimum hold has kept. */
	@AfterEach
	void emptyRedis() {
		this.redis.call(Jedis::flushAll);
	}

	void whileHeldElsewhere(String key, Runnable check) {
		this.rival.executeWithoutResult(LockRequest.of(key).waitTime(Rig.PATIENCE), (lease) -> check.run());
	}

	boolean isLocked(String key) {
		return this.redis.call((it) -> it.exists("lock:" + key));
	}

	static void assertBusy(ThrowingCallable call) {
		assertThatExceptionOfType(LockBusyException.class).isThrownBy(call);
	}

}
