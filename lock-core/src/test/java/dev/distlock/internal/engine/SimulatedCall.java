package dev.distlock.internal.engine;

import java.util.List;
import java.util.concurrent.CompletableFuture;

import dev.distlock.internal.engine.EngineDriver.Failure;
import dev.distlock.internal.engine.EngineDriver.Held;
import dev.distlock.internal.engine.WaitChecks.Waiting;

/**
 * One caller, from its request to its release. Like a lease, it prepares its keys, works,
 * and releases them; or it gives them back.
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

	private final CompletableFuture<Boolean> ended = new CompletableFuture<>();

	private Waiting wait;

	/** Null until the engine has returned from the request. */
	private Runnable cancel;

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

	}

	/** Returns the end of the call. */
	CompletableFuture<?> start() {
		this.simulation.trace.add(this, "asks for", this.request);
		this.wait = this.instance.waits.begin(this.name, this.request, this::cancel);
		this.cancel = this.instance.engine.acquire(this.request, (holds) -> this.simulation.run(() -> granted(holds)),
				(failure) -> this.simulation.run(() -> failed(failure)));
		if (this.dice.percent(15)) {
			this.instance.process.after(this.dice.between(0, this.dice.oneOf(5, 100, 1000)), this::cancel);
		}
		return this.ended;
	}

	private void cancel() {
		if (this.cancel != null && this.instance.waits.isWaiting(this.wait)) {
			this.simulation.trace.add(this, "cancels");
			this.simulation.reach(ScheduleCase.CANCELLED);
			this.cancelled = true;
			this.cancel.run();
		}
	}

	/**
	 * The engine may have decided the other's wait already, and not told it yet. So this
	 * stands for a cancellation on another thread that wins the race with a grant.
	 */
	private void sometimesCancelAnother() {
		List<Waiting> others = this.instance.waits.all();
		if (!others.isEmpty() && this.dice.percent(8)) {
			others.get(0).cancel().run();
		}
	}

	private void failed(Failure failure) {
		this.simulation.trace.add(this, "ends as", failure);
		this.instance.waits.ended(this.wait);
		switch (failure) {
			case BUSY -> this.instance.waits.checkBusy(this.wait);
			case UNAVAILABLE -> {
				this.simulation.reach(ScheduleCase.UNAVAILABLE);
				this.simulation.require(!this.faultless || this.instance.isShuttingDown(),
						"A store that answers is not unavailable", this);
			}
			case CANCELLED -> this.simulation.require(this.cancelled, "Only its caller cancels a wait", this);
			case UNEXPECTED -> this.simulation.require(false, "A wait fails only as busy or unavailable", this);
		}
		sometimesCancelAnother();
		this.ended.complete(true);
	}

	private void granted(List<Held> holds) {
		this.simulation.trace.add(this, "gets", holds.stream().map(Held::id).toList());
		this.instance.waits.checkItIsFirst(this.wait);
		this.instance.waits.ended(this.wait);
		if (holds.size() > 1) {
			this.simulation.reach(ScheduleCase.FOLLOWERS);
		}
		holds.forEach((held) -> this.holders.granted(this.instance, this.request, held));
		sometimesCancelAnother();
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

	private void work(List<Held> holds) {
		holds.forEach(this.holders::workStarts);
		// A holder that outsleeps its lease shows where the engine put the deadline.
		boolean byMessage = !this.instance.ledger.isWonByReply(holds.get(0).id());
		if (!this.faultless && this.dice.percent(byMessage ? 25 : 2)) {
			this.simulation.after(0, () -> this.instance.process.pause(this.request.lease()));
		}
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
		this.instance.engine.release(holds).whenComplete((heldThroughout, failure) -> {
			this.simulation.require(failure == null, "A release never fails", this, failure);
			this.simulation.require(Boolean.TRUE.equals(heldThroughout) || mayBeLost || this.instance.isClosed(),
					"No hold is lost without a fault", this);
			this.ended.complete(true);
		});
	}

	@Override
	public String toString() {
		return this.name;
	}

}
