package dev.distlock.internal.observability.fleet;

import java.util.List;

import dev.distlock.FleetView;

/**
 * A wait whose caller holds keys.
 *
 * @param id the same for as long as the wait lasts, and unique in the fleet
 * @param round how many reports its instance had posted before the one with this wait
 * @param logged whether the wait is known to be in a deadlock that has been logged
 * @param limit how many holders of the key it takes to keep this caller out
 * @param heldKeys one for each key in the entry's {@code holding}
 */
record BlockedWait(String id, long round, boolean logged, long limit, FleetView.Entry entry, List<HeldKey> heldKeys) {

	/**
	 * A key that the waiting caller holds.
	 *
	 * @param id tells the holders of one key apart
	 * @param limit how many holders this hold allows on the key
	 */
	record HeldKey(String key, String id, long limit) {
	}

}
