package dev.distlock.internal.engine;

import java.time.Duration;
import java.util.Collection;
import java.util.List;

import dev.distlock.internal.engine.AcquireCommand.Reason;
import dev.distlock.internal.engine.AcquireState.BackingOff;
import dev.distlock.internal.engine.AcquireState.Contested;
import dev.distlock.internal.engine.AcquireState.Idle;
import dev.distlock.internal.engine.AcquireState.InFlight;
import dev.distlock.internal.engine.AcquireState.Polling;
import dev.distlock.internal.engine.AcquireState.Queued;
import dev.distlock.internal.engine.AcquireState.Ready;
import dev.distlock.internal.store.AcquireResult;
import dev.distlock.internal.store.Mode;
import dev.distlock.internal.store.StoreException;
import dev.distlock.internal.store.StoreException.Kind;
import org.jspecify.annotations.Nullable;

/**
 * Decides when to ask the store for one key, and what each answer means for the waiters.
 * It does no I/O: each method is an event under the key's {@link KeyMonitor}, and what it
 * asks of {@link KeyCommands} happens afterwards. The table of its states is in
 * {@code docs/maintainers/design.md}.
 */
final class AcquireMachine {

	private static final Idle IDLE = new Idle(Reason.OTHER);

	private final EngineContext context;

	private final WaiterQueue waiters;

	private final LocalHolder local;

	private final KeyCommands commands;

	private final PollPace pace = new PollPace();

	private AcquireState state = new Idle(Reason.FIRST_CALLER);

	AcquireMachine(EngineContext context, WaiterQueue waiters, LocalHolder local, KeyCommands commands) {
		this.context = context;
		this.waiters = waiters;
		this.local = local;
		this.commands = commands;
	}

	boolean isInFlight() {
		return this.state instanceof InFlight;
	}

	/** Returns the state that the last answer or failure led to. */
	AcquireState lastKnown() {
		return (this.state instanceof InFlight flight) ? flight.before() : this.state;
	}

	/** Follows every event, and makes the moves that depend on the waiters alone. */
	void advance() {
		if (isInFlight()) {
			return;
		}
		SentId sent = this.state.sentId();
		if (this.waiters.isEmpty()) {
			this.commands.release((sent != null) ? List.of(sent) : List.of());
			moveTo(IDLE);
		}
		else if (this.local.exists()) {
			moveTo(new Idle(sent, Reason.OTHER, this.state.knowsOfAHolder()));
		}
		else if (this.state instanceof Idle idle) {
			ask(idle.reason());
		}
		else if (needsLastTry() || (sent != null && !sent.id().mode().equals(this.waiters.modeToAskFor()))) {
			ask(Reason.OTHER);
		}
	}

	private boolean isKeyWanted() {
		return !this.waiters.isEmpty() && !this.local.exists();
	}

	/** After a split vote, rivals that all asked again at once would only split again. */
	private boolean needsLastTry() {
		return !this.waiters.overdue().isEmpty() && !(this.state instanceof Contested);
	}

	/** The store says that the key may be free, or reserved for this instance. */
	void wake() {
		if (this.state instanceof InFlight flight) {
			moveTo(new InFlight(flight.command(), flight.before(), true));
		}
		else if (isKeyWanted()) {
			ask(Reason.OTHER);
		}
	}

	/** A wake-up may have been lost, so the poll that was due later is due now. */
	void pollNow() {
		if (isInFlight()) {
			wake();
		}
		else if (this.state.isRefused()) {
			timerFired();
		}
	}

	private void timerFired() {
		if (!isInFlight() && isKeyWanted()) {
			ask((this.state instanceof BackingOff) ? Reason.OTHER : Reason.POLL);
		}
	}

	/** The store says that this instance is now first in the key's queue. */
	void toldNext() {
		SentId sent = this.state.sentId();
		if (sent != null && this.state.isRefused() && headCanStartOnMessage(sent)) {
			Duration lease = this.waiters.head().policy().lease();
			// Not moveTo: the poll timer goes on, in case no message comes.
			this.state = new Ready(sent.askingFor(lease).ready());
			this.commands.sayReady(sent, lease);
		}
	}

	/**
	 * The store says that it gave the key to that id. The message may be of any age, so
	 * the lease counts from the id's first command. In any doubt, the message is only a
	 * wake-up.
	 */
	void granted(String id, Duration lease) {
		SentId sent = (this.state instanceof InFlight flight) ? flight.command().sentId() : this.state.sentId();
		if (sent == null || !sent.id().text().equals(id)) {
			return;
		}
		long timeLeft = Validity.deadline(sent.firstSentAt(), lease.toNanos()) - this.context.now();
		if (this.state instanceof Ready && headCanStartOnMessage(sent)
				&& this.waiters.head().policy().lease().equals(lease) && timeLeft >= lease.toNanos() / 3 * 2) {
			moveTo(IDLE);
			this.local.grant(sent, sent.firstSentAt(), 0, List.of());
		}
		else {
			wake();
		}
	}

	private boolean headCanStartOnMessage(SentId sent) {
		HoldPolicy policy = this.waiters.head().policy();
		return policy.allowsHandOff() && sent.canBeUsedFor(Mode.EXCLUSIVE, policy.lease());
	}

	private void ask(Reason reason) {
		AcquireCommand command = AcquireCommand.forHead(this.context, this.waiters, this.state.sentId(), reason);
		moveTo(new InFlight(command, this.state, false));
		this.commands.acquire(command, this::answered, this::failed);
	}

	private void answered(AcquireResult result) {
		InFlight flight = endFlight();
		if (result instanceof AcquireResult.Split split) {
			split(flight, split);
			return;
		}
		if (flight.before() instanceof BackingOff) {
			this.commands.retrySucceeded();
		}
		if (result instanceof AcquireResult.Refused refusal) {
			SentId sent = flight.command().sentId();
			AcquireState inQueue = sent.saidReady() ? new Ready(sent) : new Queued(sent);
			endOverdueAsBusy(flight.command(), refusal);
			awaitTurn(flight, refusal.queued() ? inQueue : new Polling(),
					this.pace.pauseAfter(refusal, flight.command().sentAt()));
		}
		else {
			won(flight.command(), (AcquireResult.Won) result);
		}
	}

	/**
	 * What nobody here can use is released first, so that no waiter finds it in the way.
	 */
	private void won(AcquireCommand command, AcquireResult.Won won) {
		HoldPolicy policy = command.policy();
		List<SentId> further = command.further().subList(0, won.further());
		moveTo(IDLE);
		if (!this.waiters.headWants(policy)) {
			// The asker has left, and its lease cannot be changed for the next waiter.
			this.commands.release(command.idsOf(won));
			return;
		}
		if (Validity.deadline(command.sentAt(), policy.lease().toNanos()) - this.context.now() <= 0) {
			this.commands.release(command.idsOf(won));
			// The store did answer, so this counts as the first failure of a new run.
			backOff(IDLE, null, new StoreException(Kind.UNCONFIRMED,
					this.context.store().capabilities().name() + " answered only after the lease had run out", null));
			return;
		}
		boolean forAsker = this.waiters.head().equals(command.asker());
		List<SentId> furtherKeys = policy.mode().isPermit() ? List.of() : further;
		this.commands.release(forAsker ? List.of() : furtherKeys);
		this.local.grant(command.sentId(), command.sentAt(), forAsker ? won.fencingToken() : 0,
				forAsker ? furtherKeys : List.of());
		if (policy.mode().isPermit()) {
			grantPermits(command, further);
		}
	}

	private void grantPermits(AcquireCommand command, List<SentId> permits) {
		for (SentId permit : permits) {
			if (this.waiters.headWants(command.policy())) {
				this.local.grant(permit, command.sentAt(), 0, List.of());
			}
			else {
				this.commands.release(List.of(permit));
			}
		}
		moveTo(new Idle(Reason.MORE_PERMITS_LIKELY));
	}

	/**
	 * A rival in a split vote withdraws its id at once. One that stays in the way may
	 * have won on servers that gave no answer, so it counts as the holder.
	 */
	private void split(InFlight flight, AcquireResult.Split split) {
		Contested contested = Contested.after(flight.before(), split.suspect(), this.context.now());
		boolean stays = flight.command().sentAt() - contested.since() > this.context.commandTimeout() / 8;
		if (stays) {
			endOverdueAsBusy(flight.command(), contested.suspect());
		}
		awaitTurn(flight, contested, stays ? contested.suspect().retryIn() : split.retryIn());
	}

	/** A refusal without a place in the queue says nothing about other modes. */
	private void endOverdueAsBusy(AcquireCommand command, AcquireResult.Refused refusal) {
		this.waiters.markContended();
		List<Waiter> refused = this.waiters.overdue()
			.stream()
			.filter((waiter) -> command.sentAt() - waiter.since >= 0)
			.filter((waiter) -> refusal.queued() || waiter.policy().mode().equals(command.policy().mode()))
			.toList();
		this.waiters.endAsBusy(refused, refusal.holder());
	}

	private void awaitTurn(InFlight flight, AcquireState next, Duration pollIn) {
		AcquireCommand command = flight.command();
		if (next.sentId() == null && command.sentId().outcomeUnknown()) {
			// The id is not used again, but an earlier command may still write it.
			this.commands.release(List.of(command.sentId()));
		}
		moveTo(next);
		this.commands.pollIn(pollIn.toNanos(), this::timerFired);
		// A waiter that came during another's last try still needs a place in the queue.
		boolean headNotAskedFor = next instanceof Polling && isKeyWanted()
				&& this.waiters.head().since - command.sentAt() > 0;
		if (flight.woken() || headNotAskedFor) {
			wake();
		}
	}

	private void failed(StoreException failure, long outageAge) {
		InFlight flight = endFlight();
		SentId sent = flight.command().sentId();
		if (failure.kind() == Kind.UNCONFIRMED) {
			this.commands.release(List.of(sent.unanswered()));
			backOff(flight.before(), null, failure);
		}
		else if (failure.mayHaveRun()) {
			backOff(flight.before(), sent.unanswered(), failure);
		}
		else {
			backOff(flight.before(), flight.reusesId() ? sent : null, failure);
		}
		if (failure.mayHaveRun()) {
			this.commands.release(flight.command().further().stream().map(SentId::unanswered).toList());
		}
		if (outageAge >= 0) {
			endAsUnavailable(this.waiters.all().stream().filter((waiter) -> outageAge > waiter.waitTime()).toList(),
					failure);
		}
	}

	private void backOff(AcquireState before, @Nullable SentId sent, StoreException failure) {
		BackingOff backingOff = BackingOff.after(before, sent, failure);
		moveTo(backingOff);
		this.commands.retryIn(backingOff.pause(this.context.now()), this::timerFired);
		endAsUnavailable((failure.kind() == Kind.DENIED) ? this.waiters.all() : this.waiters.overdue(), failure);
	}

	void endAsUnavailable(Collection<Waiter> which, StoreException failure) {
		this.waiters.endAsUnavailable(which, failure.getMessage(), failure, lastKnown().knowsOfAHolder());
	}

	/** An id that was replaced is released only now, when the new one has its place. */
	private InFlight endFlight() {
		InFlight flight = (InFlight) this.state;
		SentId previous = flight.before().sentId();
		if (previous != null && !flight.reusesId()) {
			this.commands.release(List.of(previous));
		}
		return flight;
	}

	private void moveTo(AcquireState next) {
		this.commands.stopTimer();
		this.state = next;
	}

}
