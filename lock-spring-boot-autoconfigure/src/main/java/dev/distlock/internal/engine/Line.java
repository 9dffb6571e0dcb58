package dev.distlock.internal.engine;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

import dev.distlock.internal.store.Attempt;
import dev.distlock.internal.store.LockExecutor;
import dev.distlock.internal.store.Mode;
import dev.distlock.internal.store.StoreException;
import dev.distlock.internal.store.StoreException.Kind;
import org.jspecify.annotations.Nullable;

/**
 * This JVM's callers of one key, in order of arrival. Each event changes the state under
 * the line's monitor, and {@link #advance} then decides what to do next. All fields are
 * guarded by that monitor.
 * <p>
 * A waiter whose time is up is <em>overdue</em>. It is told busy only on evidence: a
 * holder in this JVM, or a fresh refusal.
 */
final class Line {

	private static final int MOST_FURTHER = 100;

	final String key;

	private final LockEngine engine;

	/** Neither takes memory while it is empty, as it is for most held keys. */
	private Set<Waiter> waiters = Collections.emptySet();

	private Set<Waiter> overdue = Collections.emptySet();

	/** What to do once the monitor is released. */
	private List<Runnable> effects = List.of();

	/** Stands for the whole line in the store's queue. */
	private @Nullable Ticket ticket;

	/** The exclusive holder in this JVM. While there is one, the line sends nothing. */
	private @Nullable Ownership owner;

	private boolean ownerIsReleasing;

	private boolean sending;

	private boolean sentBefore;

	/** There is reason to ask the store again. */
	private boolean due = true;

	private @Nullable Future<?> poll;

	/** The last command won a permit, so there may be more. */
	private boolean roomy;

	/** Why the last commands decided nothing, if so. */
	private @Nullable Setback setback;

	private boolean retired;

	Line(LockEngine engine, String key) {
		this.engine = engine;
		this.key = key;
	}

	/** Returns null if the line has just retired, and the caller needs a new one. */
	@Nullable Waiter enter(Terms terms, Duration waitTime, LockExecutor via) {
		Waiter waiter = new Waiter(this, terms, now());
		boolean entered = update(via, () -> {
			this.waiters = with(this.waiters, waiter);
			if (waitTime.isZero()) {
				this.overdue = with(this.overdue, waiter);
			}
			else if (this.engine.isDraining()) {
				dismiss(waiter);
			}
		});
		if (entered && !waiter.isDone()) {
			long wait = TimeUnit.NANOSECONDS.convert(waitTime);
			waiter.alarm(this.engine.timer.schedule(wait - (now() - waiter.since), () -> timeUp(waiter, wait)));
		}
		return entered ? waiter : null;
	}

	private void timeUp(Waiter waiter, long wait) {
		update(() -> {
			if (this.waiters.contains(waiter)) {
				this.overdue = with(this.overdue, waiter);
				long grace = this.engine.settings.commandTimeout().toNanos() - (now() - waiter.since - wait);
				waiter.alarm(this.engine.timer.schedule(grace, () -> giveUp(waiter)));
			}
		});
	}

	private void giveUp(Waiter waiter) {
		Setback last;
		synchronized (this) {
			last = this.setback;
		}
		leave(waiter);
		waiter.unavailable(
				(last != null) ? last.reason() : StoreException.noAnswerFrom(this.engine.capabilities()).getMessage(),
				null);
	}

	void leave(Waiter waiter) {
		update(() -> remove(waiter));
	}

	/**
	 * A message for a key that is held here means that it may have been taken by force.
	 */
	void wake() {
		update(() -> {
			this.due = true;
			if (this.owner != null) {
				later(this.owner::renew);
			}
		});
	}

	/** Leaves each waiter one last try. */
	void dismissAll() {
		update(() -> this.waiters.forEach(this::dismiss));
	}

	private void dismiss(Waiter waiter) {
		if (!this.overdue.contains(waiter)) {
			this.overdue = with(this.overdue, waiter);
			waiter.dismiss();
		}
	}

	void failAll(StoreException reason) {
		update(() -> fail(this.waiters, reason));
	}

	/**
	 * Passes an ownership that nobody uses to the next caller, or expects its release.
	 */
	boolean pass(Ownership ownership) {
		boolean[] passed = new boolean[1];
		update(() -> {
			if (this.owner == ownership) {
				passed[0] = !this.waiters.isEmpty() && ownership.canPassTo(head().terms);
				this.ownerIsReleasing = !passed[0];
				if (passed[0]) {
					grantToHead(ownership);
				}
			}
		});
		return passed[0];
	}

	/** The ownership is lost, or its release has ended. */
	void ended(Ownership ownership) {
		update(() -> {
			if (this.owner == ownership) {
				this.owner = null;
			}
		});
	}

	synchronized int size() {
		return this.waiters.size();
	}

	private void advance(LockExecutor via) {
		if (this.sending) {
			return;
		}
		if (this.owner != null) {
			if (!this.ownerIsReleasing) {
				long now = now();
				finish(this.overdue, (waiter) -> waiter.busy(this.engine.settings.instanceName(), now));
			}
		}
		else if (this.waiters.isEmpty()) {
			stopPolling();
			abandonTicket();
			this.retired = true;
			this.engine.retire(this);
			later(this.engine::reportIfDrained);
		}
		else if (this.due || (!this.overdue.isEmpty() && !(this.setback instanceof Setback.SplitVote))
				|| (this.ticket != null && !this.ticket.token().mode().equals(modeToAskFor()))) {
			// A caller lends its thread only to a line's first command, which is its own.
			send(this.sentBefore ? this.engine.store : via);
		}
	}

	private void send(LockExecutor via) {
		Terms terms = head().terms;
		Ticket previous = this.ticket;
		boolean reuse = previous != null && previous.suits(modeToAskFor(), terms);
		Ticket sent = (previous != null && reuse) ? previous.askingFor(terms.lease())
				: new Ticket(this.key, this.engine.newToken(modeToAskFor()), terms.lease(), false);
		List<Ticket> further = furtherTickets(terms);
		// A minimum hold ends by expiry, when a bare SET would overtake the queue.
		LockExecutor.Approach approach = new LockExecutor.Approach(!this.sentBefore && terms.minHold().isZero(),
				this.overdue.size() < this.waiters.size(),
				further.isEmpty() ? List.of() : further.stream().map(Ticket::token).toList());
		this.roomy = false;
		this.ticket = sent;
		this.sending = true;
		this.sentBefore = true;
		this.due = false;
		stopPolling();
		long sentAt = now();
		later(() -> via.acquire(this.key, sent.token(), terms.lease(), approach).whenComplete((attempt, failure) -> {
			if (previous != null && !reuse) {
				// Only now, when the new token has taken over its place in the queue.
				this.engine.cleaner.abandon(previous);
			}
			update(() -> {
				this.sending = false;
				if (failure != null) {
					failed(sent, StoreException.from(failure), !reuse);
					if (StoreException.from(failure).mayHaveRun()) {
						further.forEach((ticket) -> later(() -> this.engine.cleaner.abandon(ticket.inDoubt())));
					}
				}
				else if (attempt instanceof Attempt.Split split) {
					split(sent, terms, split, sentAt);
				}
				else {
					if (this.setback instanceof Setback.Failures) {
						later(this.engine.retries::answered);
					}
					this.setback = null;
					if (attempt instanceof Attempt.Won won) {
						won(sent, terms, sentAt);
						for (Ticket more : further.subList(0, won.further())) {
							this.ticket = more;
							won(more, terms, sentAt);
						}
					}
					else {
						refused(sent, terms, (Attempt.Refused) attempt, sentAt);
					}
				}
			});
		}));
	}

	/** One round trip for each permit would outlast the waits of a long line. */
	private List<Ticket> furtherTickets(Terms terms) {
		if (!this.roomy || !terms.mode().isPermit()) {
			return List.of();
		}
		return this.waiters.stream()
			.skip(1)
			.limit(Math.min(MOST_FURTHER, terms.mode().capacity() - 1))
			.takeWhile((waiter) -> waiter.terms.equals(terms))
			.map((waiter) -> new Ticket(this.key, this.engine.newToken(terms.mode()), terms.lease(), false))
			.toList();
	}

	/** Readers that wait side by side enter together, on one token. */
	private Mode modeToAskFor() {
		Iterator<Waiter> front = this.waiters.iterator();
		Terms terms = front.next().terms;
		return (terms.mode().isReader() && front.hasNext() && front.next().terms.equals(terms)) ? Mode.READER_GROUP
				: terms.mode();
	}

	private void won(Ticket sent, Terms terms, long sentAt) {
		this.due = true;
		if (this.waiters.isEmpty() || !head().terms.equals(terms)) {
			// The caller has left, and a lease cannot be shortened for the next.
			abandonTicket();
			return;
		}
		Ownership ownership = new Ownership(this.engine, this, sent, terms, sentAt);
		if (!ownership.isValid()) {
			failed(sent,
					new StoreException(Kind.UNCONFIRMED,
							this.engine.capabilities().name() + " answered only after the lease had run out", null),
					false);
			return;
		}
		this.ticket = null;
		this.roomy = terms.mode().isPermit() && terms.mode().capacity() > 1;
		ownership.start();
		if (terms.mode().isExclusive()) {
			this.owner = ownership;
			this.ownerIsReleasing = false;
		}

		do {
			grantToHead(ownership);
		}
		while (sent.token().mode().isGroup() && !this.waiters.isEmpty() && head().terms.equals(terms));
	}

	private void refused(Ticket sent, Terms terms, Attempt.Refused refusal, long sentAt) {
		if (!refusal.queued()) {
			if (sent.doubtful()) {
				abandonTicket();
			}
			this.ticket = null;
		}
		long now = now();
		// Unless the line stays in the queue, another mode may yet fit.
		finish(this.overdue.stream()
			.filter((waiter) -> sentAt - waiter.since >= 0)
			.filter((waiter) -> refusal.queued() || waiter.terms.mode().equals(terms.mode()))
			.toList(), (waiter) -> waiter.busy(refusal.holder(), now));
		// A caller that came during a zero-wait try still needs its place in the queue.
		this.due |= !refusal.queued() && !this.waiters.isEmpty() && head().since - sentAt > 0;
		pollIn(refusal.retryIn().toNanos());
	}

	/**
	 * A rival in a split vote withdraws its token at once. One that keeps it may have won
	 * on servers that gave no answer.
	 */
	private void split(Ticket sent, Terms terms, Attempt.Split split, long sentAt) {
		Setback.SplitVote vote = Setback.SplitVote.after(this.setback, split.suspect(), now());
		this.setback = vote;
		this.ticket = null;
		if (sentAt - vote.since() > this.engine.settings.commandTimeout().toNanos() / 8) {
			refused(sent, terms, vote.suspect(), sentAt);
		}
		else {
			pollIn(split.retryIn().toNanos());
		}
	}

	private void failed(Ticket sent, StoreException failure, boolean firstUse) {
		if (failure.mayHaveRun()) {
			this.ticket = sent.inDoubt();
		}
		else if (firstUse) {
			this.ticket = null;
		}
		if (failure.kind() == Kind.UNCONFIRMED) {
			abandonTicket();
		}
		fail((failure.kind() == Kind.DENIED) ? this.waiters : this.overdue, failure);
		this.due = false;
		Setback.Failures failures = Setback.Failures.after(this.setback, failure);
		this.setback = failures;
		stopPolling();
		this.poll = this.engine.retries.schedule(Retries.Purpose.WAITER, failures.pause(),
				() -> update(() -> this.due = true));
	}

	private void grantToHead(Ownership ownership) {
		Waiter head = head();
		Hold hold = ownership.newHold();
		remove(head);
		later(() -> head.grant(hold));
	}

	private void fail(Iterable<Waiter> which, StoreException failure) {
		finish(which, (waiter) -> waiter.unavailable(failure.getMessage(), failure));
	}

	private void finish(Iterable<Waiter> which, Consumer<Waiter> outcome) {
		List<Waiter> finished = new ArrayList<>();
		which.forEach(finished::add);
		for (Waiter waiter : finished) {
			remove(waiter);
			later(() -> outcome.accept(waiter));
		}
	}

	private void abandonTicket() {
		Ticket dead = this.ticket;
		this.ticket = null;
		if (dead != null) {
			later(() -> this.engine.cleaner.abandon(dead));
		}
	}

	private void pollIn(long delay) {
		this.poll = this.engine.timer.schedule(delay, () -> update(() -> this.due = true));
	}

	private void stopPolling() {
		if (this.poll != null) {
			this.poll.cancel(false);
			this.poll = null;
		}
	}

	private Waiter head() {
		return this.waiters.iterator().next();
	}

	private void remove(Waiter waiter) {
		this.waiters = without(this.waiters, waiter);
		this.overdue = without(this.overdue, waiter);
	}

	private static Set<Waiter> with(Set<Waiter> set, Waiter waiter) {
		Set<Waiter> grown = set.isEmpty() ? new LinkedHashSet<>(2) : set;
		grown.add(waiter);
		return grown;
	}

	private static Set<Waiter> without(Set<Waiter> set, Waiter waiter) {
		return (set.remove(waiter) && set.isEmpty()) ? Collections.emptySet() : set;
	}

	private long now() {
		return this.engine.timer.now();
	}

	private void later(Runnable effect) {
		if (this.effects.isEmpty()) {
			this.effects = new ArrayList<>(2);
		}
		this.effects.add(effect);
	}

	private void update(Runnable change) {
		update(this.engine.store, change);
	}

	private boolean update(LockExecutor via, Runnable change) {
		List<Runnable> todo;
		synchronized (this) {
			if (this.retired) {
				return false;
			}
			change.run();
			advance(via);
			todo = this.effects;
			this.effects = List.of();
		}
		todo.forEach(Runnable::run);
		return true;
	}

}
