package dev.distlock.internal.engine;

import java.util.List;
import java.util.concurrent.CompletableFuture;

import dev.distlock.internal.engine.EngineDriver.Failure;
import dev.distlock.internal.engine.EngineDriver.Held;

/**
 * One caller, from its request to its release, with the checks on how its wait ends. Like
 * a lease, it prepares its keys, works, and releases them; or it gives them back.
 */
final class SimulatedCall {

	private final Simulation simulation;

	private final Dice dice;

	private final SimulatedInstance instance;

	private final HolderChecks holders;

	private final CallRequest request;

	private final String name;

	/** Nothing goes wrong in this schedule, so nothing may fail or be lost. */
	private final boolean faultless;

	private final long since;

	private final CompletableFuture<Boolean> ended = new CompletableFuture<>();

	private boolean cancelled;

	SimulatedCall(Simulation simulation, SimulatedInstance instance, HolderChecks holders, CallRequest request,
			String name, boolean faultless) {
		this.simulation = simulation;
		this.dice = simulation.dice;
		this.instance = instance;
		this.holders = holders;
		this.request = request;
		this.name = name;
		this.faultless = faultless;
		this.since = simulation.now();
	}

	/** Returns the end of the call. */
	CompletableFuture<?> start() {
		this.simulation.trace.add(this, "asks for", this.request);
		this.instance.waiting.add(this);
		Runnable cancel = this.instance.engine.acquire(this.request,
				(holds) -> this.simulation.run(() -> granted(holds)),
				(failure) -> this.simulation.run(() -> failed(failure)));
		if (this.dice.percent(15)) {
			this.instance.process.after(this.dice.between(0, this.dice.oneOf(5, 100, 1000)), () -> cancel(cancel));
		}
		this.simulation.after(this.request.waitTime() + this.instance.commandTimeout + 1L, this::checkWaitHasEnded);
		return this.ended;
	}

	private boolean isWaiting() {
		return this.instance.waiting.contains(this);
	}

	private void cancel(Runnable cancel) {
		if (isWaiting()) {
			this.simulation.trace.add(this, "cancels");
			this.simulation.reach(ScheduleCase.CANCELLED);
			this.cancelled = true;
			cancel.run();
		}
	}

	private void checkWaitHasEnded() {
		if (isWaiting() && this.instance.process.wasPausedSince(this.simulation.now())) {
			this.instance.process.after(5, this::checkWaitHasEnded);
		}
		else {
			this.simulation.require(!isWaiting(), "A wait ends within its wait time and a command timeout", this);
		}
	}

	private void failed(Failure failure) {
		this.simulation.trace.add(this, "ends as", failure);
		this.instance.waiting.remove(this);
		switch (failure) {
			case BUSY -> checkBusy();
			case UNAVAILABLE -> {
				this.simulation.reach(ScheduleCase.UNAVAILABLE);
				this.simulation.require(!this.faultless || this.instance.isShuttingDown(),
						"A store that answers is not unavailable", this);
			}
			case CANCELLED -> this.simulation.require(this.cancelled, "Only its caller cancels a wait", this);
			case UNEXPECTED -> this.simulation.require(false, "A wait fails only as busy or unavailable", this);
		}
		this.ended.complete(true);
	}

	private void checkBusy() {
		boolean refused = this.instance.ledger.hasRefusalSentSince(this.request.key(), this.since);
		this.simulation.reach(refused ? ScheduleCase.BUSY_BY_REFUSAL : ScheduleCase.BUSY_BY_LOCAL_HOLDER);
		this.simulation.require(refused || this.instance.ledger.hasExclusiveWin(this.request.key()),
				"Busy needs a fresh refusal or a local holder", this);
		this.simulation.require(this.simulation.now() - this.since >= this.request.waitTime(),
				"Busy comes only after the wait time", this);
	}

	private void granted(List<Held> holds) {
		this.simulation.trace.add(this, "gets", holds.stream().map(Held::id).toList());
		checkItWasFirst();
		this.instance.waiting.remove(this);
		if (holds.size() > 1) {
			this.simulation.reach(ScheduleCase.FOLLOWERS);
		}
		holds.forEach((held) -> this.holders.granted(this.instance, this.request, held));
		if (this.dice.percent(10)) {
			soonOrAtOnce(20, () -> giveBack(holds));
			return;
		}
		CompletableFuture
			.allOf(holds.stream().map((held) -> held.prepare(this.request.fenced())).toArray(CompletableFuture[]::new))
			.whenComplete((prepared, failure) -> this.simulation.run(() -> {
				if (failure == null && holds.stream().allMatch(Held::isHeld)) {
					work(holds);
				}
				else {
					giveBack(holds);
				}
			}));
	}

	/** Shared holds that are granted together may reach their callers in any order. */
	private void checkItWasFirst() {
		this.instance.waiting.stream()
			.takeWhile((earlier) -> earlier != this)
			.filter((earlier) -> earlier.request.key().equals(this.request.key())
					&& earlier.request.mode().isExclusive()
					&& this.simulation.now() - earlier.since < earlier.request.waitTime()
					&& !this.instance.isShuttingDown())
			.forEach((earlier) -> this.simulation.require(false, "An instance serves its callers in order", earlier));
	}

	private void work(List<Held> holds) {
		holds.forEach(this.holders::workStarts);
		soonOrAtOnce(this.dice.oneOf(5, 5, 60, 60, 400, 2500), () -> {
			if (this.dice.percent(15)) {
				holds.get(0).confirm().thenRun(() -> this.simulation.run(() -> release(holds)));
			}
			else {
				release(holds);
			}
		});
	}

	/** A caller that does not block may go on inside the engine's own callback. */
	private void soonOrAtOnce(int longest, Runnable step) {
		if (this.dice.percent(10)) {
			step.run();
		}
		else {
			this.instance.process.after(this.dice.between(0, longest), step);
		}
	}

	private void giveBack(List<Held> holds) {
		this.simulation.trace.add(this, "gives back");
		this.simulation.reach(ScheduleCase.GIVEN_BACK);
		holds.forEach(this.holders::ended);
		this.instance.engine.giveBack(holds);
		this.ended.complete(true);
	}

	private void release(List<Held> holds) {
		this.simulation.trace.add(this, "releases");
		holds.forEach(this.holders::ended);
		boolean mayBeLost = !this.faultless || this.request.maxHold() > 0;
		CompletableFuture
			.allOf(holds.stream()
				.map((held) -> held.release()
					.thenAccept((heldThroughout) -> this.simulation.require(
							heldThroughout || mayBeLost || this.instance.isClosed(), "No hold is lost without a fault",
							this)))
				.toArray(CompletableFuture[]::new))
			.whenComplete((released, failure) -> {
				this.simulation.require(failure == null, "A release never fails", this, failure);
				this.ended.complete(true);
			});
	}

	@Override
	public String toString() {
		return this.name;
	}

}
