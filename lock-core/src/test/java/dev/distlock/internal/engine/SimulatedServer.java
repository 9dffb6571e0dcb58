package dev.distlock.internal.engine;

import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

import dev.distlock.internal.store.AcquireOptions;
import dev.distlock.internal.store.AcquireResult;
import dev.distlock.internal.store.HoldId;

/**
 * The store that all instances share. It is either one Redis, or a vote of several as in
 * Redlock, which has no queue and no messages.
 */
final class SimulatedServer {

	private static final int HEARTBEAT = 500;

	final boolean votes;

	private final Simulation simulation;

	private final Dice dice;

	private final Map<String, SimulatedKey> keys = new HashMap<>();

	private final Map<String, Consumer<StoreMessage>> subscribers = new HashMap<>();

	private final Set<HoldId> takenByForce = new HashSet<>();

	private final boolean fastClock;

	/**
	 * Redis says "next" only at a release. Saying it to whoever joins at the front is as
	 * legal as a late message, and leads to many more grants by message.
	 */
	private final boolean saysNextEarly;

	private final int splitPercent;

	SimulatedServer(Simulation simulation) {
		this.simulation = simulation;
		this.dice = simulation.dice;
		this.votes = this.dice.percent(15);
		this.fastClock = this.dice.percent(50);
		this.saysNextEarly = this.dice.percent(60);
		this.splitPercent = this.dice.oneOf(10, 40, 90);
	}

	SimulatedKey key(String name) {
		SimulatedKey key = this.keys.computeIfAbsent(name, (absent) -> new SimulatedKey(this.simulation, name, this));
		key.dropExpired();
		return key;
	}

	boolean holds(String key, HoldId id) {
		return this.keys.containsKey(key) && this.keys.get(key).holds(id);
	}

	/** The engine allows for a store whose clock is 1% faster than its own. */
	long byItsClock(long millis) {
		return this.fastClock ? millis - millis / 100 : millis;
	}

	AcquireResult acquire(String name, HoldId id, long lease, AcquireOptions options) {
		SimulatedKey key = key(name);
		if (this.votes) {
			return vote(key, id, lease);
		}
		boolean withFollowers = id.mode().isExclusive() && !options.further().isEmpty();
		boolean skipsQueue = options.firstTry() && id.mode().isExclusive() && (withFollowers || !options.fenced());
		if (skipsQueue && key.take(id, lease)) {
			return new AcquireResult.Won(takeFurther(options, lease), 0);
		}
		if (key.join(id, lease, options.queue())) {
			int permits = (id.mode().isPermit() && !key.hasQueue()) ? takeFurther(options, lease) : 0;
			return new AcquireResult.Won(permits, (options.fenced() && !options.routine()) ? key.fence(id) : 0);
		}
		if (this.saysNextEarly && key.isFirstInQueue(id)) {
			key.tellNext(id);
		}
		return refusal(key, HEARTBEAT, options.queue());
	}

	private int takeFurther(AcquireOptions options, long lease) {
		int taken = 0;
		for (AcquireOptions.Further further : options.further()) {
			if (!key(further.key()).take(further.id(), lease)) {
				break;
			}
			taken++;
		}
		return taken;
	}

	/** A vote that is not won leaves nothing behind, since Redlock undoes it. */
	private AcquireResult vote(SimulatedKey key, HoldId id, long lease) {
		int poll = this.dice.between(50, 200);
		if (!key.holds(id) && this.dice.percent(this.splitPercent)) {
			return new AcquireResult.Split(Duration.ofMillis(this.dice.between(1, 200)), refusal(key, poll, false));
		}
		return key.take(id, lease) ? AcquireResult.WON : refusal(key, poll, false);
	}

	private AcquireResult.Refused refusal(SimulatedKey key, long poll, boolean queued) {
		if (key.holders().isEmpty()) {
			return new AcquireResult.Refused(null, Duration.ofMillis(poll), Duration.ofMillis(2L * poll), queued,
					this.dice.between(0, 1));
		}
		HoldId holder = key.holders().get(0);
		Duration retryIn = Duration.ofMillis(Math.min(poll, key.timeLeftOf(holder) + 1));
		return new AcquireResult.Refused(holder.instanceName(), retryIn, retryIn, queued,
				holder.text().replace(holder.instanceId(), "").hashCode());
	}

	/** Frees the key as an operator or a failover does, and tells its holders so. */
	void takeByForce(String name) {
		StoreMessage news = this.dice.oneOf(List.of(new StoreMessage.Wake(name), new StoreMessage.Moved()));
		for (HoldId id : key(name).holders()) {
			this.simulation.trace.add("store: takes", name, "by force from", id);
			this.simulation.reach(ScheduleCase.TAKEN_BY_FORCE);
			this.takenByForce.add(id);
			publish(id, news);
			key(name).release(id, 0);
		}
	}

	/** Its holder cannot know at once, so no promise of exclusion covers such an id. */
	boolean wasTakenByForce(HoldId id) {
		return !this.takenByForce.isEmpty()
				&& (this.takenByForce.contains(id) || this.takenByForce.contains(id.kept()));
	}

	void subscribe(String instanceName, Consumer<StoreMessage> subscriber) {
		this.subscribers.put(instanceName, subscriber);
	}

	void publish(HoldId to, StoreMessage message) {
		if (!this.votes) {
			this.simulation.trace.add("store: tells", to.instanceName(), message);
			this.subscribers.get(to.instanceName()).accept(message);
		}
	}

}
