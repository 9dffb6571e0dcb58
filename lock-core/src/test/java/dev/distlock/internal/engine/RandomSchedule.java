package dev.distlock.internal.engine;

import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;

/**
 * The schedule of one seed. Callers in two or three instances compete while faults
 * strike. Then the faults stop, and everything must come to rest.
 */
final class RandomSchedule {

	/** Far more milliseconds than the calls, or the clean-up after them, can take. */
	private static final int TIME_LIMIT = 120_000;

	private final Simulation simulation;

	private final Dice dice;

	private final SimulatedServer server;

	private final HolderChecks holders;

	private final List<SimulatedInstance> instances = new ArrayList<>();

	/** Few, since only callers with equal policies share a win. */
	private final List<CallRequest> requests = new ArrayList<>();

	private final boolean faultless;

	private int callsStarted;

	private int callersAtWork;

	private RandomSchedule(long seed) {
		this.simulation = new Simulation(seed);
		this.dice = this.simulation.dice;
		this.server = new SimulatedServer(this.simulation);
		this.holders = new HolderChecks(this.simulation, this.server);
		this.simulation.afterEachEvent(this.holders::checkAll);
		this.faultless = !this.server.votes && this.dice.percent(15);
		int commandTimeout = this.dice.oneOf(400, 2000);
		this.simulation.trace.add(this.server.votes ? "Redlock" : "Redis", "with a command timeout of", commandTimeout);
		for (String name : List.of("a", "b", "c").subList(0, this.dice.between(2, 3))) {
			this.instances.add(new SimulatedInstance(this.simulation, name, this.server, commandTimeout));
		}
		for (int i = this.dice.between(1, 3); i > 0; i--) {
			this.requests.add(CallRequest.random(this.dice, !this.server.votes));
		}
	}

	/** Returns the simulation at its end, or at its first violation. */
	static Simulation run(long seed) {
		RandomSchedule schedule = new RandomSchedule(seed);
		schedule.instances.forEach(schedule::plan);
		schedule.runToRest();
		return schedule.simulation;
	}

	private void plan(SimulatedInstance instance) {
		int start = this.dice.oneOf(0, 0, someTime() / 4);
		int spread = this.dice.oneOf(0, 3, 30, 600);
		for (int i = this.dice.oneOf(1, 1, 2, 4); i > 0; i--) {
			this.callersAtWork++;
			int calls = this.dice.between(1, 2);
			instance.process.after(start + this.dice.between(0, spread), () -> call(instance, calls));
		}
		if (this.dice.percent(8)) {
			instance.process.after(someTime(), () -> instance.drain(() -> this.holders.checkNoneIsValidIn(instance)));
		}
		if (this.dice.percent(4)) {
			instance.process.after(someTime(), instance::close);
		}
		if (!this.faultless) {
			planFaults(instance);
		}
	}

	private void planFaults(SimulatedInstance instance) {
		instance.network.startFaults();
		if (this.dice.percent(25)) {
			this.simulation.after(someTime(), () -> instance.process.pause(someTime()));
		}
		if (this.dice.percent(10)) {
			this.simulation.after(someTime(), () -> instance.network.cut(this.dice.between(100, 5000)));
		}
		if (this.dice.percent(5)) {
			this.simulation.after(someTime(), () -> this.server.takeByForce(CallRequest.KEYS.get(0)));
		}
	}

	private int someTime() {
		return this.dice.between(0, this.dice.oneOf(50, 500, 3000));
	}

	/** One caller makes that many calls in a row, some from the engine's own callback. */
	private void call(SimulatedInstance instance, int calls) {
		CallRequest request = this.dice.oneOf(this.requests).waiting(this.dice.oneOf(0, 30, 700, 4000, 4000));
		String name = instance + "#" + ++this.callsStarted;
		new SimulatedCall(this.simulation, instance, this.holders, request, name, this.faultless).start()
			.thenRun(() -> this.simulation.run(() -> {
				if (calls == 1) {
					this.callersAtWork--;
				}
				else if (this.dice.percent(25)) {
					call(instance, calls - 1);
				}
				else {
					instance.process.after(someTime() / 4, () -> call(instance, calls - 1));
				}
			}));
	}

	private void runToRest() {
		advanceUntil(() -> this.callersAtWork == 0);
		this.simulation.require(this.callersAtWork == 0, "Every call ends");
		this.simulation.trace.add("The faults stop");
		this.instances.forEach((instance) -> instance.network.stopFaults());
		this.simulation.timer.advance(SimulatedNetwork.LONGEST_DELAY);
		advanceUntil(() -> this.instances.stream().allMatch(SimulatedInstance::isAtRest));
		this.instances.forEach(SimulatedInstance::checkNothingIsLeft);
	}

	private void advanceUntil(BooleanSupplier done) {
		long limit = this.simulation.now() + TIME_LIMIT;
		while (!done.getAsBoolean() && this.simulation.violation().isEmpty() && this.simulation.now() < limit) {
			this.simulation.timer.advance(500);
		}
	}

}
