package dev.distlock.internal.engine;

import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

import dev.distlock.internal.store.StoreException;
import dev.distlock.internal.store.StoreException.Kind;

/** The way between one process and the store, with all that can go wrong on it. */
final class SimulatedNetwork {

	/** The longest that a command or a message stays on its way, in milliseconds. */
	static final int LONGEST_DELAY = 3000;

	private static final List<Fault> FAULTS = List.of(Fault.values());

	private final Simulation simulation;

	private final Dice dice;

	private final SimulatedProcess process;

	private final int commandTimeout;

	private final int latency;

	/** A store that runs a command on its caller's thread answers before it returns. */
	private final int atOncePercent;

	/** Messages that arrive just after a later reply, when they mislead the most. */
	private final Queue<Runnable> heldBack = new ArrayDeque<>();

	private int commandFaultPercent;

	private int messageFaultPercent;

	private long cutUntil;

	private int unanswered;

	SimulatedNetwork(Simulation simulation, SimulatedProcess process, int commandTimeout) {
		this.simulation = simulation;
		this.dice = simulation.dice;
		this.process = process;
		this.commandTimeout = commandTimeout;
		this.latency = this.dice.oneOf(1, 3, 10);
		this.atOncePercent = this.dice.oneOf(0, 0, 30, 100);
	}

	void startFaults() {
		this.commandFaultPercent = this.dice.oneOf(0, 10, 25, 50);
		this.messageFaultPercent = this.dice.oneOf(10, 50, 90);
	}

	void stopFaults() {
		this.commandFaultPercent = 0;
		this.messageFaultPercent = 0;
	}

	void cut(long millis) {
		this.simulation.trace.add(this.process, "is cut off for", millis);
		this.cutUntil = this.simulation.now() + millis;
	}

	boolean isCut() {
		return this.simulation.now() < this.cutUntil;
	}

	boolean isQuiet() {
		return this.unanswered == 0;
	}

	/** Sends a command, which the words describe, and which the store runs. */
	<T> CompletableFuture<T> send(Supplier<T> command, Object... words) {
		Exchange<T> exchange = new Exchange<>(command, words);
		if (isCut()) {
			exchange.suffer(this.dice.oneOf(List.of(Fault.LOST, Fault.NOT_RUN, Fault.LATE)));
		}
		else if (this.dice.percent(this.commandFaultPercent)) {
			exchange.suffer(this.dice.oneOf(FAULTS));
		}
		else {
			exchange.succeed();
		}
		return exchange.reply;
	}

	/** Carries a message from the store, which may be lost, late or doubled. */
	void deliver(Runnable arrival) {
		if (isCut()) {
			return;
		}
		if (!this.dice.percent(this.messageFaultPercent)) {
			this.process.after(hop(), arrival);
			return;
		}
		for (int copies = this.dice.between(0, 2); copies > 0; copies--) {
			if (this.dice.percent(50)) {
				this.heldBack.add(arrival);
			}
			else {
				this.process.after(this.dice.between(0, this.dice.oneOf(10, 300, LONGEST_DELAY)), arrival);
			}
		}
	}

	private int hop() {
		return this.dice.between(0, this.latency);
	}

	private enum Fault {

		SLOW_COMMAND, SLOW_REPLY, LOST, REPLY_LOST,

		/** It runs after its sender has been told that the outcome is unknown. */
		LATE,

		/** It runs twice, and the second run is answered, as after a reconnect. */
		REPEATED,

		/** It is answered as usual, and a copy runs much later. */
		ECHOED,

		NOT_RUN, DENIED, UNCONFIRMED

	}

	/** One command and its reply. */
	private final class Exchange<T> {

		private final CompletableFuture<T> reply = new CompletableFuture<>();

		private final Simulation simulation = SimulatedNetwork.this.simulation;

		private final Dice dice = SimulatedNetwork.this.dice;

		private final SimulatedProcess process = SimulatedNetwork.this.process;

		private final Supplier<T> command;

		private final Object[] words;

		Exchange(Supplier<T> command, Object[] words) {
			this.command = command;
			this.words = words;
			SimulatedNetwork.this.unanswered++;
		}

		void succeed() {
			this.simulation.trace.add(this.process, "sends", this.words);
			if (this.dice.percent(SimulatedNetwork.this.atOncePercent)) {
				answer(run());
			}
			else {
				runAndAnswer(hop(), hop());
			}
		}

		void suffer(Fault fault) {
			this.simulation.trace.add(this.process, "sends", this.words, "which will be", fault);
			int timeout = SimulatedNetwork.this.commandTimeout;
			int slow = this.dice.between(0, timeout + timeout / 10);
			int givenUp = this.dice.oneOf(timeout, slow, hop());
			int late = this.dice.between(0, this.dice.oneOf(100, LONGEST_DELAY));
			switch (fault) {
				case SLOW_COMMAND -> runAndAnswer(slow, hop());
				case SLOW_REPLY -> runAndAnswer(hop(), slow);
				case LOST -> failAfter(givenUp, Kind.UNKNOWN);
				case REPLY_LOST -> runAndFail(givenUp, Kind.UNKNOWN);
				case LATE -> {
					failAfter(givenUp, Kind.UNKNOWN);
					this.simulation.after(givenUp + late, this::run);
				}
				case REPEATED -> {
					this.simulation.after(0, this::run);
					runAndAnswer(slow, hop());
				}
				case ECHOED -> {
					runAndAnswer(0, hop());
					this.simulation.after(late, this::run);
				}
				case NOT_RUN -> refuse(Kind.NOT_RUN);
				case DENIED -> refuse(Kind.DENIED);
				case UNCONFIRMED -> runAndFail(givenUp, Kind.UNCONFIRMED);
			}
		}

		private void runAndAnswer(int there, int back) {
			this.simulation.after(there, () -> {
				T result = run();
				this.process.after(back, () -> answer(result));
			});
		}

		private void runAndFail(int back, Kind kind) {
			this.simulation.after(hop(), () -> {
				run();
				failAfter(back, kind);
			});
		}

		private void refuse(Kind kind) {
			if (this.dice.percent(50)) {
				fail(kind);
			}
			else {
				failAfter(hop(), kind);
			}
		}

		private T run() {
			T result = this.command.get();
			this.simulation.trace.add("store: runs", this.words, "->", result);
			return result;
		}

		private void answer(T result) {
			this.simulation.trace.add(this.process, "hears", result, "for", this.words);
			SimulatedNetwork.this.unanswered--;
			this.reply.complete(result);
			if (!SimulatedNetwork.this.heldBack.isEmpty() && this.dice.percent(60)) {
				this.process.after(hop(), SimulatedNetwork.this.heldBack.remove());
			}
		}

		private void failAfter(int millis, Kind kind) {
			this.process.after(millis, () -> fail(kind));
		}

		private void fail(Kind kind) {
			this.simulation.trace.add(this.process, "hears", kind, "for", this.words);
			SimulatedNetwork.this.unanswered--;
			this.reply.completeExceptionally(new StoreException(kind, "A simulated fault: " + kind, null));
		}

	}

}
