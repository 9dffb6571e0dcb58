package dev.distlock.internal.engine;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

import dev.distlock.internal.engine.EngineDriver.Held;
import dev.distlock.internal.store.HoldId;

/**
 * The holds of all instances, and what is promised of them. Asking a hold whether it is
 * valid can make the engine declare a loss, and so hide that it would have missed one. So
 * these checks ask only when the answer must be no.
 */
final class HolderChecks {

	private final Simulation simulation;

	private final SimulatedServer server;

	private final List<Holder> holders = new ArrayList<>();

	private final Map<HoldId, Long> firstGrantedAt = new HashMap<>();

	private final Map<String, Long> lastFencingToken = new HashMap<>();

	/** For each key, the last exclusive holder that worked under a minimum hold. */
	private final Map<String, Holder> lastWithMinimum = new HashMap<>();

	HolderChecks(Simulation simulation, SimulatedServer server) {
		this.simulation = simulation;
		this.server = server;
	}

	void granted(SimulatedInstance instance, CallRequest request, Held held) {
		long now = this.simulation.now();
		Holder holder = new Holder(instance, request, held, now);
		this.simulation.require(held.isHeld(), "A caller is given only a valid hold", holder);
		this.simulation.require(
				request.mode().isReader() ? holder.id.mode().isReader() : holder.id.mode().equals(request.mode()),
				"A hold has the mode that was asked for", holder);
		if (!instance.ledger.isWonByReply(holder.id)) {
			this.simulation.reach(ScheduleCase.GRANT_BY_MESSAGE);
			long left = instance.ledger.provenUntil(holder.id) - now;
			this.simulation.require(this.firstGrantedAt.containsKey(holder.id) || left >= request.lease() * 2L / 3,
					"A grant by message leaves two thirds of the lease", holder);
		}
		Long first = this.firstGrantedAt.putIfAbsent(holder.id, now);
		if (first != null) {
			this.simulation.reach(holder.id.mode().isGroup() ? ScheduleCase.READER_GROUP : ScheduleCase.LOCAL_HAND_OFF);
			this.simulation.require(now - first <= instance.localHandOff,
					"A key is passed on inside an instance only just after its win", holder);
		}
		instance.ledger.granted(holder.id, request.maxHold());
		checkMinimumHold(holder);
		this.holders.add(holder);
		held.onLoss(() -> lost(holder));
		checkExclusion(holder.key);
		check(holder);
		checkProof(holder);
		if (request.maxHold() > 0) {
			this.simulation.after(request.maxHold(), () -> checkMaximumHold(holder));
		}
	}

	private void lost(Holder holder) {
		holder.toldOfLoss = true;
		if (this.holders.contains(holder)) {
			this.simulation.trace.add(holder.instance, "is told of the loss of", holder.id);
			this.simulation.reach(holder.instance.isClosed() ? ScheduleCase.CLOSED_WHILE_HOLDING : ScheduleCase.LOSS);
		}
	}

	/** For a hold that is valid as its work starts. */
	void workStarts(Held held) {
		Holder holder = find(held);
		holder.instance.ledger.workStarts(holder.id);
		if (!holder.id.mode().isExclusive() || this.server.wasTakenByForce(holder.id)) {
			return;
		}
		if (holder.request.minHold() > 0) {
			this.lastWithMinimum.put(holder.key, holder);
		}
		if (holder.request.fenced()) {
			this.simulation.reach(ScheduleCase.FENCED);
			this.simulation.require(held.fencingToken() > this.lastFencingToken.getOrDefault(holder.key, 0L),
					"Fencing tokens rise", holder, held.fencingToken());
			this.lastFencingToken.put(holder.key, held.fencingToken());
		}
	}

	void ended(Held held) {
		this.holders.remove(find(held));
	}

	void checkAll() {
		// By index, since a loss that is found here can lead to a grant or a release.
		for (int i = 0; i < this.holders.size(); i++) {
			check(this.holders.get(i));
		}
	}

	private void check(Holder holder) {
		if (holder.knownInvalid) {
			return;
		}
		if (holder.instance.isClosed()) {
			requireLost(holder, "A close ends every hold");
		}
		else if (holder.instance.ledger.isDenied(holder.id)) {
			requireLost(holder, "A hold ends when the store denies it");
		}
		else if (holder.instance.ledger.isReleased(holder.id)) {
			requireLost(holder, "No release is sent for a valid hold");
		}
		else if (!this.server.holds(holder.key, holder.id) && !this.server.wasTakenByForce(holder.id)) {
			requireLost(holder, "A valid holder has the key in the store");
		}
	}

	/** It finds a lease that counts from too late, even if the store happens to agree. */
	private void checkProof(Holder holder) {
		if (!this.holders.contains(holder)) {
			return;
		}
		long left = holder.instance.ledger.provenUntil(holder.id) - this.simulation.now();
		if (left > 0) {
			this.simulation.after(left, () -> checkProof(holder));
		}
		else {
			requireLost(holder, "A hold lasts no longer than the store's answers prove");
		}
	}

	private void requireLost(Holder holder, String invariant) {
		boolean told = holder.toldOfLoss;
		boolean paused = holder.instance.process.wasPausedSince(this.simulation.now());
		holder.knownInvalid = true;
		this.simulation.require(!holder.held.isHeld(), invariant, holder);
		this.simulation.require(told || paused, "A holder is told of its loss without asking", holder);
		if (!told && paused) {
			this.simulation.reach(ScheduleCase.LOSS_IN_A_PAUSE);
		}
	}

	private void checkExclusion(String key) {
		List<Holder> open = this.holders.stream()
			.filter((holder) -> holder.key.equals(key) && !this.server.wasTakenByForce(holder.id))
			.toList();
		if (!fit(open)) {
			List<Holder> valid = open.stream().filter((holder) -> holder.held.isHeld()).toList();
			this.simulation.require(fit(valid), "No more valid holders than their modes allow", valid);
		}
	}

	private static boolean fit(List<Holder> holders) {
		return holders.stream().allMatch((holder) -> holders.size() <= holder.request.mode().capacity());
	}

	private void checkMinimumHold(Holder next) {
		Holder last = this.lastWithMinimum.get(next.key);
		if (last != null && !this.server.wasTakenByForce(last.id) && !this.server.wasTakenByForce(next.id)) {
			// Less the rounding to whole milliseconds, here and in the store.
			long minimum = this.server.byItsClock(last.request.minHold()) - 2;
			this.simulation.require(next.since - last.since >= minimum, "A minimum hold keeps others out", last, next);
		}
	}

	private void checkMaximumHold(Holder holder) {
		if (this.holders.contains(holder)) {
			this.simulation.reach(ScheduleCase.MAXIMUM_HOLD);
			requireLost(holder, "A hold ends at its maximum hold time");
		}
	}

	/** For an instance whose drain has just ended. */
	void checkNoneIsValidIn(SimulatedInstance instance) {
		for (Holder holder : List.copyOf(this.holders)) {
			if (holder.instance == instance) {
				requireLost(holder, "A drain waits for every holder");
			}
		}
	}

	private Holder find(Held held) {
		return this.holders.stream().filter((holder) -> holder.held.equals(held)).findFirst().orElseThrow();
	}

	private static final class Holder {

		final SimulatedInstance instance;

		final CallRequest request;

		final Held held;

		final String key;

		final HoldId id;

		final long since;

		boolean toldOfLoss;

		boolean knownInvalid;

		Holder(SimulatedInstance instance, CallRequest request, Held held, long since) {
			this.instance = instance;
			this.request = request;
			this.held = held;
			this.key = held.key();
			this.id = held.id();
			this.since = since;
		}

		@Override
		public String toString() {
			return this.key + " " + this.id.text();
		}

	}

}
