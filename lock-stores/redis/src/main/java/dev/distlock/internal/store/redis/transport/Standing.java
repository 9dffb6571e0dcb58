package dev.distlock.internal.store.redis.transport;

import java.time.Duration;

/**
 * What those who could replace a master, the Sentinels or the Cluster, say about it.
 *
 * @param replicas how many replicas they know it to have, working or not
 * @param confirmedAgo how long ago a majority of them was in touch with it, and took it
 * for the master
 */
record Standing(int replicas, Duration confirmedAgo) {

	static final Duration NEVER = Duration.ofDays(365);

	/**
	 * On a single address there is nobody to ask, so a fall in the number of replicas
	 * counts once it has lasted a few seconds.
	 */
	static final Standing UNWITNESSED = new Standing(0, Duration.ofSeconds(3));

}
