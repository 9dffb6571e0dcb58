package dev.distlock.internal.engine;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

import dev.distlock.internal.store.HoldId;
import dev.distlock.internal.store.Mode;

/**
 * One key in the store, under the rules of the Lua scripts. Times are in milliseconds.
 */
final class SimulatedKey {

	private static final int CLAIM_TIME = 1000;

	private static final int PLACE_KEPT = 1500;

	private static final int READY_TIME = 100;

	private final Simulation simulation;

	private final String name;

	private final SimulatedServer server;

	/** Each holder's expiry. */
	private final Map<HoldId, Long> holders = new LinkedHashMap<>();

	/** By instance name, in order of arrival. */
	private final Map<String, Place> queue = new LinkedHashMap<>();

	private Readiness readiness;

	private long lastFencingToken;

	SimulatedKey(Simulation simulation, String name, SimulatedServer server) {
		this.simulation = simulation;
		this.name = name;
		this.server = server;
	}

	void dropExpired() {
		long now = this.simulation.now();
		this.holders.values().removeIf((expiry) -> expiry <= now);
		this.queue.values().removeIf((place) -> place.expiry() <= now);
	}

	boolean holds(HoldId id) {
		return this.holders.getOrDefault(id, 0L) > this.simulation.now();
	}

	List<HoldId> holders() {
		return List.copyOf(this.holders.keySet());
	}

	long timeLeftOf(HoldId id) {
		return this.holders.get(id) - this.simulation.now();
	}

	/** Lets the id in if it is in already or fits, with no look at the queue. */
	boolean take(HoldId id, long lease) {
		boolean enters = holds(id) || fits(id);
		if (enters) {
			put(id, lease);
		}
		return enters;
	}

	/** As {@code join.lua}. */
	boolean join(HoldId id, long lease, boolean stay) {
		if (renew(id, lease)) {
			return true;
		}
		Place old = this.queue.get(id.instanceName());
		if (old != null && sequenceOf(old.id()) > sequenceOf(id)) {
			return false;
		}
		this.queue.put(id.instanceName(), new Place(id, this.simulation.now() + PLACE_KEPT));
		if (fits(id)) {
			handOff(id, false);
		}
		if (renew(id, lease)) {
			return true;
		}
		if (!stay) {
			dequeue(id);
			if (this.holders.keySet().stream().anyMatch((holder) -> !holder.mode().isExclusive())) {
				handOff(id, false);
			}
		}
		return false;
	}

	boolean hasQueue() {
		return !this.queue.isEmpty();
	}

	boolean isFirstInQueue(HoldId id) {
		return hasQueue() && this.queue.values().iterator().next().id().equals(id);
	}

	boolean renew(HoldId id, long lease) {
		return holds(id) && take(id, lease);
	}

	/** As {@code ready.lua}. */
	boolean ready(HoldId id, long lease) {
		boolean queued = this.queue.values().stream().anyMatch((place) -> place.id().equals(id));
		if (queued) {
			this.readiness = new Readiness(id, lease, this.simulation.now() + READY_TIME);
		}
		return queued;
	}

	/** As {@code release.lua}. */
	boolean release(HoldId id, long keep) {
		boolean held = this.holders.remove(id) != null;
		if (!held) {
			dequeue(id);
		}
		else if (keep > 0) {
			this.simulation.reach(ScheduleCase.MINIMUM_HOLD_MARKER);
			put(id.kept(), keep);
		}
		int waiting = this.queue.size();
		handOff(id, true);
		if (hasQueue() && this.queue.size() < waiting) {
			tellNext(this.queue.values().iterator().next().id());
		}
		return held;
	}

	void tellNext(HoldId id) {
		if (id.mode().isExclusive()) {
			this.server.publish(id, new StoreMessage.Next(this.name));
		}
	}

	long fence(HoldId id) {
		return holds(id) ? ++this.lastFencingToken : 0;
	}

	/** Gives the key to the front of the queue, for as many places as fit. */
	private void handOff(HoldId caller, boolean mayGrant) {
		for (Place place : List.copyOf(this.queue.values())) {
			HoldId id = place.id();
			if (!fits(id)) {
				return;
			}
			dequeue(id);
			Readiness ready = this.readiness;
			if (mayGrant && ready != null && ready.id().equals(id) && ready.expiry() > this.simulation.now()) {
				this.readiness = null;
				put(id, ready.lease());
				this.server.publish(id, new StoreMessage.Granted(this.name, id, ready.lease()));
			}
			else {
				put(id, CLAIM_TIME);
				if (!id.equals(caller)) {
					this.server.publish(id, new StoreMessage.Wake(this.name));
				}
			}
		}
	}

	private void dequeue(HoldId id) {
		this.queue.values().removeIf((place) -> place.id().equals(id));
	}

	private boolean fits(HoldId id) {
		List<Mode> modes = new ArrayList<>(List.of(id.mode()));
		this.holders.keySet().forEach((holder) -> modes.add(holder.mode()));
		long count = modes.contains(Mode.READER_GROUP) ? Long.MAX_VALUE : modes.size();
		return modes.stream().allMatch((mode) -> count <= mode.capacity());
	}

	/** Never shortens a hold. */
	private void put(HoldId id, long lease) {
		long lasts = this.server.byItsClock(lease);
		this.holders.merge(id, this.simulation.now() + lasts, Math::max);
		// The checks run after each event, and must also run when a hold expires.
		this.simulation.after(lasts, () -> {
		});
	}

	private static long sequenceOf(HoldId id) {
		return Long.parseLong(id.text().split(":", -1)[2]);
	}

	private record Place(HoldId id, long expiry) {
	}

	private record Readiness(HoldId id, long lease, long expiry) {
	}

}
