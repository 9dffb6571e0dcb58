package dev.distlock.contract;

import dev.distlock.support.Cluster;
import dev.distlock.support.RedisServer;
import dev.distlock.support.RedlockNodes;
import dev.distlock.support.Sentinels;
import dev.distlock.support.Slow;
import org.junit.jupiter.api.Nested;

/** The contract on every other topology, with each client. */
@Slow
class TopologyTests {

	private static final String JEDIS = "spring.data.redis.client-type=jedis";

	private static final String ACKS = "distributed-lock.replicas.acks=";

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
	class SentinelAcksLettuce extends QueuedLockContract {

		SentinelAcksLettuce() {
			super(Sentinels::new, ACKS + 2);
		}

	}

	@Nested
	class SentinelAcksJedis extends QueuedLockContract {

		SentinelAcksJedis() {
			super(Sentinels::new, ACKS + 2, JEDIS);
		}

	}

	@Nested
	class ClusterLettuce extends QueuedLockContract {

		ClusterLettuce() {
			super(() -> new Cluster(false));
		}

	}

	@Nested
	class ClusterJedis extends QueuedLockContract {

		ClusterJedis() {
			super(() -> new Cluster(false), JEDIS);
		}

	}

	@Nested
	class ClusterAcksLettuce extends QueuedLockContract {

		ClusterAcksLettuce() {
			super(() -> new Cluster(true), ACKS + 1);
		}

	}

	@Nested
	class ClusterAcksJedis extends QueuedLockContract {

		ClusterAcksJedis() {
			super(() -> new Cluster(true), ACKS + 1, JEDIS);
		}

	}

	@Nested
	class RedlockLettuce extends RedisLockContract {

		RedlockLettuce() {
			super(RedlockNodes::new);
		}

	}

	@Nested
	class RedlockJedis extends RedisLockContract {

		RedlockJedis() {
			super(RedlockNodes::new, JEDIS);
		}

	}

}
