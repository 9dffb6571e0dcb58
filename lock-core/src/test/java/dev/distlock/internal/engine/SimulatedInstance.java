package dev.distlock.internal.engine;

import java.util.concurrent.CompletableFuture;

/** One application: an engine in a process, with its way to the store. */
final class SimulatedInstance {

	final SimulatedProcess process;

	final SimulatedNetwork network;

	final HoldIdLedger ledger;

	final EngineDriver engine;

	final WaitChecks waits;

	/** For how many milliseconds after a win the key may pass between its callers. */
	final int localHandOff;

	private final Simulation simulation;

	private boolean shuttingDown;

	private boolean closed;

	private boolean awaitsDrain;

	SimulatedInstance(Simulation simulation, String name, SimulatedServer server, int commandTimeout) {
		this.simulation = simulation;

		this.localHandOff = simulation.dice.oneOf(0, 10, 10, 500);
		this.process = new SimulatedProcess(simulation, name);
		this.network = new SimulatedNetwork(simulation, this.process, commandTimeout);
		this.ledger = new HoldIdLedger(simulation);
		this.waits = new WaitChecks(simulation, this.process, this.ledger, commandTimeout);
		this.engine = new EngineDriver(name,
				new SimulatedStore(simulation, this.process, this.network, server, this.ledger, this.waits),
				this.process, commandTimeout, this.localHandOff);
	}

	void drain(Runnable whenDrained) {
		if (this.shuttingDown) {
			return;
		}
		this.simulation.trace.add(this, "drains");
		this.shuttingDown = true;
		this.awaitsDrain = true;
		int waitsBefore = this.waits.begun();
		CompletableFuture<?> drained = this.engine.drain();
		// A callback may have made a new call between the drain's end and its return.
		boolean overtaken = drained.isDone() && this.waits.begun() > waitsBefore;
		drained.thenRun(() -> this.simulation.run(() -> {
			this.simulation.trace.add(this, "is drained");
			this.awaitsDrain = false;
			if (!this.closed && !overtaken) {
				this.simulation.reach(ScheduleCase.DRAINED);
				this.ledger.checkDrained();
				whenDrained.run();
			}
		}));
	}

	void close() {
		this.simulation.trace.add(this, "closes");
		this.shuttingDown = true;
		this.closed = true;
		this.engine.close();
		this.simulation.require(this.waits.all().isEmpty(), "A close ends every wait", this);
	}

	boolean isShuttingDown() {
		return this.shuttingDown;
	}

	boolean isClosed() {
		return this.closed;
	}

	boolean isAtRest() {
		return this.network.isQuiet() && !this.process.hasEngineTasks();
	}

	/** For the end of a schedule, when every call has ended. */
	void checkNothingIsLeft() {
		this.simulation.require(isAtRest(), "No timer task is left", this);
		if (!this.closed) {
			this.simulation.require(this.engine.isIdle(), "The engine ends idle", this);
			this.simulation.require(!this.awaitsDrain, "A drain ends once nothing is held", this);
			this.ledger.checkCleanUp();
		}
	}

	@Override
	public String toString() {
		return this.process.name;
	}

}
