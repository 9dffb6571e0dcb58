package dev.distlock.internal.observability.fleet;

import java.util.List;

import dev.distlock.FleetView;

/**
 * A wait whose caller holds keys.
 *
 * @param id the same for as long as the wait lasts, and unique in the fleet
 * @param round the number of rounds in which its instance had reported before
 * @param logged whether it is known to be in a deadlock that has been logged
 * @param limit how many holders keep it out
 * @param shares one for each key that the entry is holding
 */
record Blocked(String id, long round, boolean logged, long limit, FleetView.Entry entry, List<Share> shares) {

	/**
	 * One hold.
	 *
	 * @param id tells the holders of one key apart
	 * @param limit how many holders it allows
	 */
	record Share(String key, String id, long limit) {
	}

}
