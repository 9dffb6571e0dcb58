package dev.distlock.internal.engine;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;

import dev.distlock.internal.store.AcquireResult;
import dev.distlock.internal.store.StoreException;

/** One instance's waits, and what is promised of them. Times are in milliseconds. */
final class WaitChecks {

	/** A waiter that stayed silent for much longer would lose its place in the queue. */
	private static final int LONGEST_BACK_OFF = 1000;

	private final Simulation simulation;

	private final SimulatedProcess process;

	private final HoldIdLedger ledger;

	private final int commandTimeout;

	/** In order of arrival. */
	private final List<Waiting> waits = new ArrayList<>();

	private final Map<String, Commands> commandsByKey = new HashMap<>();

	private int begun;

	WaitChecks(Simulation simulation, SimulatedProcess process, HoldIdLedger ledger, int commandTimeout) {
		this.simulation = simulation;
		this.process = process;
		this.ledger = ledger;
		this.commandTimeout = commandTimeout;
	}

	Waiting begin(String caller, CallRequest request, Runnable cancel) {
		Waiting wait = new Waiting(caller, request, this.simulation.now(), cancel);
		this.waits.add(wait);
		this.begun++;
		requireEnd(wait, request.waitTime() + this.commandTimeout,
				"A wait ends within its wait time and a command timeout");
		return wait;
	}

	/** Returns how many waits have ever begun. */
	int begun() {
		return this.begun;
	}

	List<Waiting> all() {
		return List.copyOf(this.waits);
	}

	boolean isWaiting(Waiting wait) {
		return this.waits.contains(wait);
	}

	private void requireEnd(Waiting wait, long within, String invariant) {
		this.simulation.after(within + 1, () -> {
			if (isWaiting(wait) && this.process.wasPausedSince(this.simulation.now())) {
				this.process.after(5, () -> requireEnd(wait, 0, invariant));
			}
			else {
				this.simulation.require(!isWaiting(wait), invariant, wait);
			}
		});
	}

	void ended(Waiting wait) {
		this.waits.remove(wait);
	}

	/** The engine may tell several callers in any order, so this looks a moment later. */
	void checkItIsFirst(Waiting granted) {
		for (Waiting earlier : this.waits.subList(0, this.waits.indexOf(granted))) {
			if (earlier.key().equals(granted.key())) {
				this.simulation.after(0, () -> this.simulation.require(!isWaiting(earlier),
						"An instance serves its callers in order", earlier, granted));
			}
		}
	}

	void checkBusy(Waiting wait) {
		long now = this.simulation.now();
		boolean refused = commandsOf(wait.key()).lastRefusedSentAt >= wait.since();
		this.simulation.reach(refused ? ScheduleCase.BUSY_BY_REFUSAL : ScheduleCase.BUSY_BY_LOCAL_HOLDER);
		this.simulation.require(refused || this.ledger.wasHeldSince(wait.key(), now),
				"Busy needs a fresh refusal or a local holder", wait);
		this.simulation.require(now - wait.since() >= wait.request().waitTime(), "Busy comes only after the wait time",
				wait);
	}

	/** Returns what to call with the command's outcome. */
	BiConsumer<AcquireResult, StoreException> acquireSent(String key) {
		Commands commands = commandsOf(key);
		long sentAt = this.simulation.now();
		this.simulation.require(!commands.onItsWay, "An instance asks for a key with one command at a time", key);
		commands.sent++;
		commands.onItsWay = true;
		commands.wokenMeanwhile = false;
		return (result, failure) -> {
			commands.onItsWay = false;
			if (failure != null || result instanceof AcquireResult.Won) {
				requireCommand(key, LONGEST_BACK_OFF, "A waiter asks again after a failure");
				return;
			}
			commands.lastRefusedSentAt = sentAt;
			if (commands.wokenMeanwhile) {
				this.simulation.reach(ScheduleCase.WAKE_UP_BEFORE_A_REFUSAL);
				requireCommand(key, 0, "A wake-up that overtakes a refusal is not forgotten");
			}
			else {
				requireCommand(key, retryTimeOf(result), "A waiter asks again when its refusal said to");
			}
		};
	}

	private static long retryTimeOf(AcquireResult result) {
		return (result instanceof AcquireResult.Refused refusal) ? refusal.retryIn().toMillis() : LONGEST_BACK_OFF;
	}

	void wakeUpHeard(String key) {
		if (commandsOf(key).onItsWay) {
			commandsOf(key).wokenMeanwhile = true;
		}
		else {
			requireCommand(key, 0, "A waiter asks at once after a wake-up");
		}
	}

	/** It applies if somebody waits throughout, with no local holder in the way. */
	private void requireCommand(String key, long within, String invariant) {
		long from = this.simulation.now();
		int sentBefore = commandsOf(key).sent;
		this.simulation.after(within + 1, () -> {
			if (commandsOf(key).sent == sentBefore && !this.process.wasPausedSince(from)
					&& this.waits.stream().anyMatch((wait) -> wait.key().equals(key) && wait.since() < from)) {
				this.simulation.require(this.ledger.wasHeldOrReleasingSince(key, from), invariant, this.process, key);
			}
		});
	}

	private Commands commandsOf(String key) {
		return this.commandsByKey.computeIfAbsent(key, (absent) -> new Commands());
	}

	/** One caller's wait. */
	record Waiting(String caller, CallRequest request, long since, Runnable cancel) {

		String key() {
			return this.request.key();
		}

		@Override
		public String toString() {
			return this.caller;
		}

	}

	/** The acquire commands for one key. */
	private static final class Commands {

		int sent;

		boolean onItsWay;

		boolean wokenMeanwhile;

		long lastRefusedSentAt = -1;

	}

}
