package dev.distlock.stores.redis;

import dev.distlock.internal.store.LockExecutor;
import dev.distlock.support.Cluster;
import dev.distlock.support.RedisServer;
import dev.distlock.support.RedlockNodes;
import dev.distlock.support.Sentinels;
import dev.distlock.support.Slow;
import dev.distlock.tck.internal.StoreContract;
import org.junit.jupiter.api.Nested;

/** The contract on every other topology, with each client. */
@Slow
class TopologyTests {

	private static final String JEDIS = "spring.data.redis.client-type=jedis";

	@Nested
	class StandaloneJedis extends QueuedLockContract {

		StandaloneJedis() {
			super(RedisServer::new, JEDIS);
		}

	}

	@Nested
	class SentinelLettuce extends QueuedLockContract {

		SentinelLettuce() {
			super(Sentinels::new);
		}

	}

	@Nested
	class SentinelJedis extends QueuedLockContract {

		SentinelJedis() {
			super(Sentinels::new, JEDIS);
		}

	}

	@Nested
	class ClusterLettuce extends QueuedLockContract {

		ClusterLettuce() {
			super(() -> new Cluster(true));
		}

	}

	@Nested
	class ClusterJedis extends QueuedLockContract {

		ClusterJedis() {
			super(() -> new Cluster(true), JEDIS);
		}

	}

	@Nested
	class RedlockLettuce extends RedlockContract {

	}

	@Nested
	class RedlockJedis extends RedlockContract {

		RedlockJedis() {
			super(JEDIS);
		}

	}

	abstract static class RedlockContract extends RedisLockContract {

		RedlockContract(String... settings) {
			super(RedlockNodes::new, settings);
		}

		@Nested
		class Commands extends StoreContract {

			@Override
			protected LockExecutor newStore() {
				return idleStore();
			}

		}

	}

}
