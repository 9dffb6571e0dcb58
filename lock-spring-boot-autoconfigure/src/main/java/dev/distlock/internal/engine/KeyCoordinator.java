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

import dev.distlock.internal.store.AcquireOptions;
import dev.distlock.internal.store.AcquireResult;
import dev.distlock.internal.store.Burst;
import dev.distlock.internal.store.HoldId;
import dev.distlock.internal.store.Mode;
import dev.distlock.internal.store.StoreException;
import dev.distlock.internal.store.StoreException.Kind;
import org.jspecify.annotations.Nullable;

/**
 * This JVM's callers of one key, in order of arrival. Each event changes the fields under
 * the line's monitor, and {@link #advance} then does what the {@link State} asks for.
 *
 * <pre>
 * State      Means                      Does                     Until
 * ASKING     a command is on its way    nothing                  its answer or failure
 * HELD       a caller here has the key  tells overdue ones busy  a release or a loss
 * RELEASING  the key is being released  nothing                  that has ended
 * EMPTY      nobody waits or holds      cleans up, and retires   for good
 * DUE        there is reason to ask     sends a command          at once: ASKING
 * WAITING    it was refused, or failed  says ready when next     a message, a poll, a
 *                                                                waiter's time is up
 * </pre>
 *
 * Only an exclusive win makes it HELD. After a shared one it is DUE for its next waiter,
 * or EMPTY, and the grant lives on without it.
 * <p>
 * A waiter whose time is up is <em>overdue</em>. It is told busy only on evidence: a
 * holder in this JVM, or a fresh refusal.
 */
final class KeyCoordinator implements Grant.Winner {

	private static final int MOST_FURTHER = 100;

	final String key;

	private final EngineContext services;

	private final Host host;

	/**
	 * This object's monitor guards the fields from here on. The two sets take no memory
	 * while they are empty, as they are for most held keys.
	 */
	private Set<Waiter> waiters = Collections.emptySet();

	private Set<Waiter> overdue = Collections.emptySet();

	/** What to do once the monitor is released. */
	private List<Runnable> effects = List.of();

	/** Stands for the whole line in the store's queue. */
	private @Nullable SentToken queued;

	/** When the first command with that token was sent. */
	private long queuedSince;

	/**
	 * The grant of an exclusive holder in this JVM. While there is one, the line sends
	 * nothing.
	 */
	private @Nullable Grant exclusive;

	private boolean releasing;

	private boolean sending;

	private boolean sentBefore;

	/** There is reason to ask the store again. */
	private boolean due = true;

	/** It is time to ask again, though for no other reason. */
	private boolean polled;

	private @Nullable Future<?> poll;

	/** The last command won a permit, so there may be more. */
	private boolean roomy;

	/** Why the last commands decided nothing, if so. */
	private @Nullable Setback setback;

	/** The last answer was a refusal. */
	private boolean taken;

	/** Somebody has found the key taken, so the waits here make it a hot key. */
	private boolean contested;

	/** No caller has got the key since a shutdown last looked. */
	private boolean stalled;

	private boolean retired;

	KeyCoordinator(EngineContext services, Host host, String key) {
		this.services = services;
		this.host = host;
		this.key = key;
	}

	/** Returns null if the line has just retired, and the caller needs a new one. */
	@Nullable Waiter enter(HoldPolicy terms, Extras extras, Duration waitTime, Caller caller) {
		Waiter waiter = new Waiter(this.key, terms, extras, caller, now(), TimeUnit.NANOSECONDS.convert(waitTime),
				this::leave);
		long outage = this.services.outages().age(this.key);
		boolean entered = update(() -> {
			this.contested |= this.exclusive != null;
			this.waiters = with(this.waiters, waiter);
			if (this.exclusive == null && outage > waiter.waitTime) {
				fail(List.of(waiter), this.services.outages().failure(outage));
			}
			else if (waitTime.isZero()) {
				this.overdue = with(this.overdue, waiter);
			}
			else if (this.host.isDraining()) {
				dismiss(waiter);
			}
		});
		if (entered && !waiter.isDone()) {
			waiter
				.alarm(this.services.timer().schedule(waiter.waitTime - (now() - waiter.since), () -> timeUp(waiter)));
		}
		return entered ? waiter : null;
	}

	private void timeUp(Waiter waiter) {
		update(() -> {
			if (this.waiters.contains(waiter)) {
				this.overdue = with(this.overdue, waiter);
				long grace = this.services.settings().commandTimeout().toNanos()
						- (now() - waiter.since - waiter.waitTime);
				waiter.alarm(this.services.timer().schedule(grace, () -> giveUp(waiter)));
			}
		});
	}

	private void giveUp(Waiter waiter) {
		update(() -> {
			String reason = (this.setback != null) ? this.setback.reason() : this.services.noAnswer().getMessage();
			fail(List.of(waiter), reason, null);
		});
	}

	private void leave(Waiter waiter) {
		update(() -> remove(waiter));
	}

	/**
	 * A message for a key that is held here means that it may have been taken by force.
	 */
	void wake() {
		update(() -> {
			this.due = true;
			if (this.exclusive != null) {
				later(this.exclusive.watchdog::renew);
			}
		});
	}

	/** The line's turn comes next, so it lets the release give it the whole lease. */
	void next() {
		update(() -> {
			SentToken sent = readyToken();
			if (sent != null) {
				Duration lease = head().terms.lease();
				this.queued = sent.readyFor(lease);
				later(() -> this.services.store().ready(this.key, sent.token(), lease));
			}
		});
	}

	/**
	 * The message may be of any age. But the store cannot have granted the key before the
	 * token was first sent, so the lease counts from then. If in doubt, the line asks.
	 */
	void granted(String token, Duration lease) {
		update(() -> {
			if (this.queued == null || !this.queued.token().text().equals(token)) {
				return;
			}
			SentToken sent = readyToken();
			this.due = true;
			if (sent != null && sent.ready() && head().terms.lease().equals(lease)
					&& Watchdog.deadline(this.queuedSince, lease.toNanos()) - now() >= lease.toNanos() / 3 * 2) {
				stopPolling();
				this.taken = false;
				serve(accept(sent, head().terms, this.queuedSince));
			}
		});
	}

	/** Returns the queued token, if the first waiter could start with it on a message. */
	private @Nullable SentToken readyToken() {
		SentToken sent = this.queued;
		return (sent != null && state() == State.WAITING && this.setback == null && head().terms.allowHandOff()
				&& sent.suits(Mode.EXCLUSIVE, head().terms)) ? sent : null;
	}

	/**
	 * Holds the key for a caller that has won it by a resume, or by its command for
	 * another key. Returns null if the line has just retired.
	 */
	@Nullable Hold adopt(SentToken sent, HoldPolicy terms, long sentAt, Caller caller) {
		Grant grant = new Grant(this.services, this, sent, terms, sentAt);
		return update(() -> {
			this.sentBefore = true;
			keep(grant);
			grant.admit(caller);
		}) ? new Hold(this.services, grant, caller, 0, List.of()) : null;
	}

	/** Leaves each waiter one last try. */
	void dismissAll() {
		update(() -> this.waiters.forEach(this::dismiss));
	}

	/** As {@link #dismissAll()}, if no caller has got the key since the last call. */
	void dismissIfStalled() {
		update(() -> {
			if (this.stalled) {
				this.waiters.forEach(this::dismiss);
			}
			this.stalled = true;
		});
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

	@Override
	public boolean pass(Grant grant) {
		boolean[] passed = new boolean[1];
		update(() -> {
			if (this.exclusive == grant) {
				passed[0] = !this.waiters.isEmpty() && grant.canPassTo(head().terms);
				this.releasing = !passed[0];
				if (passed[0]) {
					grantToHead(grant);
				}
			}
		});
		return passed[0];
	}

	@Override
	public void opened(Grant grant) {
		update(() -> {
			if (this.exclusive == grant) {
				this.exclusive = null;
			}
		});
	}

	@Override
	public void ended(Grant grant) {
		opened(grant);
		this.host.ended(grant);
	}

	synchronized boolean isHeld() {
		return state() == State.HELD;
	}

	synchronized int size() {
		return this.waiters.size();
	}

	synchronized List<Wait> waits() {
		if (this.waiters.isEmpty()) {
			return List.of();
		}
		boolean refused = this.exclusive != null || (this.taken && this.setback == null);
		long now = now();
		return this.waiters.stream().map((waiter) -> waiter.asOf(now, refused)).toList();
	}

	private State state() {
		if (this.sending) {
			return State.ASKING;
		}
		if (this.exclusive != null) {
			return this.releasing ? State.RELEASING : State.HELD;
		}
		if (this.waiters.isEmpty()) {
			return State.EMPTY;
		}
		boolean lastTry = !this.overdue.isEmpty() && !(this.setback instanceof Setback.SplitVote);
		boolean queuedInAnotherMode = this.queued != null && !this.queued.token().mode().equals(modeToAskFor());
		return (this.due || this.polled || lastTry || queuedInAnotherMode) ? State.DUE : State.WAITING;
	}

	private void advance() {
		switch (state()) {
			case HELD -> {
				long now = now();
				finish(this.overdue, (waiter) -> waiter.busy(this.services.settings().instanceName(), now));
			}
			case EMPTY -> retire();
			case DUE -> send();
			case ASKING, RELEASING, WAITING -> {
			}
		}
	}

	private void retire() {
		stopPolling();
		abandonToken();
		this.retired = true;
		this.host.retired(this);
		later(this.host::reportIfDrained);
	}

	private void send() {
		HoldPolicy terms = head().terms;
		SentToken previous = this.queued;
		boolean reuse = previous != null && previous.suits(modeToAskFor(), terms);
		SentToken sent = (previous != null && reuse) ? previous.askingFor(terms.lease())
				: newToken(this.key, modeToAskFor(), terms);
		boolean firstTry = !this.sentBefore && terms.allowFirstTry();
		Question question = new Question(head(), sent, !reuse, firstTry ? followers() : furtherPermits(terms), now());
		AcquireOptions approach = question.approach(firstTry, this.overdue.size() < this.waiters.size(),
				reuse && !this.due && this.overdue.isEmpty());
		this.roomy = false;
		this.queued = sent;
		this.queuedSince = reuse ? this.queuedSince : question.sentAt();
		this.sending = true;
		this.sentBefore = true;
		this.due = false;
		this.polled = false;
		stopPolling();
		later(() -> this.services.store()
			.acquire(this.key, sent.token(), terms.lease(), approach)
			.whenComplete((attempt, failure) -> {
				if (previous != null && !reuse) {
					// Only now, when the new token has taken over its place in the queue.
					update(() -> abandon(previous));
				}
				if (failure == null) {
					this.services.outages().answered(this.key);
					update(() -> answered(question, attempt));
				}
				else {
					this.services.outages().suspect(this.key, question.sentAt());
					long outage = this.services.outages().age(this.key);
					update(() -> unanswered(question, StoreException.from(failure), outage));
				}
			}));
	}

	private void unanswered(Question question, StoreException failure, long outage) {
		this.sending = false;
		failed(question.sent(), failure, question.firstUse());
		if (outage >= 0) {
			fail(this.waiters.stream().filter((waiter) -> outage > waiter.waitTime).toList(), failure);
		}
		if (failure.mayHaveRun() && !question.further().isEmpty()) {
			later(() -> this.services.cleaner().abandonUnanswered(question.further()));
		}
	}

	private void answered(Question question, AcquireResult attempt) {
		this.sending = false;
		if (attempt instanceof AcquireResult.Split split) {
			split(question, split);
			return;
		}
		if (this.setback instanceof Setback.Failures) {
			later(this.services.retries()::answered);
		}
		this.setback = null;
		this.taken = attempt instanceof AcquireResult.Refused;
		if (attempt instanceof AcquireResult.Won won) {
			won(question, won);
		}
		else {
			refused(question, (AcquireResult.Refused) attempt);
		}
	}

	private SentToken newToken(String of, Mode mode, HoldPolicy terms) {
		return new SentToken(of, this.host.newToken(mode), terms.lease(), false);
	}

	private List<SentToken> followers() {
		Waiter head = head();
		List<String> keys = head.extras.followers();
		return keys.isEmpty() ? List.of()
				: keys.stream().map((other) -> newToken(other, Mode.EXCLUSIVE, head.terms)).toList();
	}

	/** One round trip for each permit would outlast the waits of a long line. */
	private List<SentToken> furtherPermits(HoldPolicy terms) {
		if (!this.roomy || !terms.mode().isPermit()) {
			return List.of();
		}
		return this.waiters.stream()
			.skip(1)
			.limit(Math.min(MOST_FURTHER, terms.mode().capacity() - 1))
			.takeWhile((waiter) -> waiter.terms.equals(terms))
			.map((waiter) -> newToken(this.key, terms.mode(), terms))
			.toList();
	}

	/** Readers that wait side by side enter together, on one token. */
	private Mode modeToAskFor() {
		Iterator<Waiter> front = this.waiters.iterator();
		HoldPolicy terms = front.next().terms;
		return (terms.mode().isReader() && front.hasNext() && front.next().terms.equals(terms)) ? Mode.READER_GROUP
				: terms.mode();
	}

	private void won(Question question, AcquireResult.Won won) {
		HoldPolicy terms = question.policy();
		List<SentToken> further = question.further().subList(0, won.further());
		List<SentToken> followers = terms.mode().isExclusive() ? further : List.of();
		Grant grant = accept(question.sent(), terms, question.sentAt());
		if (grant == null || !head().equals(question.asker())) {
			List<Runnable> releases = followers.stream().map(this::releaseOf).toList();
			later(() -> Burst.forEach(releases, Runnable::run));
		}
		else if (won.fencingToken() != 0 || !followers.isEmpty()) {
			later(() -> question.asker()
				.receive(won.fencingToken(), followers.stream()
					.map((follower) -> this.host.adopt(follower, terms, question.sentAt(), question.asker().caller))
					.toList()));
		}
		serve(grant);
		if (terms.mode().isPermit()) {
			for (SentToken permit : further) {
				this.queued = permit;
				serve(accept(permit, terms, question.sentAt()));
			}
		}
	}

	/** Returns null, and gives the key up, if the first waiter cannot use it. */
	private @Nullable Grant accept(SentToken sent, HoldPolicy terms, long sentAt) {
		this.due = true;
		if (this.waiters.isEmpty() || !head().terms.equals(terms)) {
			// The caller has left, and a lease cannot be shortened for the next.
			abandonToken();
			return null;
		}
		Grant grant = new Grant(this.services, this, sent, terms, sentAt);
		if (!grant.watchdog.isValid()) {
			failed(sent, new StoreException(Kind.UNCONFIRMED,
					this.services.store().capabilities().name() + " answered only after the lease had run out", null),
					false);
			return null;
		}
		this.queued = null;
		this.roomy = terms.mode().isPermit() && terms.mode().capacity() > 1;
		keep(grant);
		return grant;
	}

	private void keep(Grant grant) {
		this.host.won(grant);
		grant.watchdog.start();
		if (grant.terms.mode().isExclusive()) {
			this.exclusive = grant;
			this.releasing = false;
		}
	}

	private void serve(@Nullable Grant grant) {
		if (grant == null) {
			return;
		}
		do {
			grantToHead(grant);
		}
		while (grant.sent().token().mode().isGroup() && !this.waiters.isEmpty() && head().terms.equals(grant.terms));
		this.contested |= this.exclusive != null && !this.waiters.isEmpty();
	}

	private void refused(Question question, AcquireResult.Refused refusal) {
		long sentAt = question.sentAt();
		this.contested = true;
		if (!refusal.queued()) {
			if (question.sent().doubtful()) {
				abandonToken();
			}
			this.queued = null;
		}
		long now = now();
		// Unless the line stays in the queue, another mode may yet fit.
		finish(this.overdue.stream()
			.filter((waiter) -> sentAt - waiter.since >= 0)
			.filter((waiter) -> refusal.queued() || waiter.terms.mode().equals(question.policy().mode()))
			.toList(), (waiter) -> waiter.busy(refusal.holder(), now));
		// A caller that came during a zero-wait try still needs its place in the queue.
		this.due |= !refusal.queued() && !this.waiters.isEmpty() && head().since - sentAt > 0;
		pollIn(refusal.retryIn().toNanos());
	}

	/**
	 * A rival in a split vote withdraws its token at once. One that keeps it may have won
	 * on servers that gave no answer.
	 */
	private void split(Question question, AcquireResult.Split split) {
		Setback.SplitVote vote = Setback.SplitVote.after(this.setback, split.suspect(), now());
		this.setback = vote;
		this.queued = null;
		if (question.sentAt() - vote.since() > this.services.settings().commandTimeout().toNanos() / 8) {
			refused(question, vote.suspect());
		}
		else {
			pollIn(split.retryIn().toNanos());
		}
	}

	private void failed(SentToken sent, StoreException failure, boolean firstUse) {
		if (failure.mayHaveRun()) {
			this.queued = sent.inDoubt();
		}
		else if (firstUse) {
			this.queued = null;
		}
		if (failure.kind() == Kind.UNCONFIRMED) {
			abandonToken();
		}
		fail((failure.kind() == Kind.DENIED) ? this.waiters : this.overdue, failure);
		this.due = false;
		this.polled = false;
		Setback.Failures failures = Setback.Failures.after(this.setback, failure);
		this.setback = failures;
		stopPolling();
		this.poll = this.services.retries()
			.schedule(RetryBudget.Purpose.WAITER, failures.pause(), () -> update(() -> this.due = true));
	}

	private void grantToHead(Grant grant) {
		Waiter head = head();
		grant.admit(head.caller);
		remove(head);
		this.stalled = false;
		later(() -> head.grant(this.services, grant));
	}

	private void fail(Iterable<Waiter> which, StoreException failure) {
		fail(which, failure.getMessage(), failure);
	}

	private void fail(Iterable<Waiter> which, @Nullable String reason, @Nullable Throwable cause) {
		boolean held = this.taken || this.setback instanceof Setback.SplitVote;
		finish(which, (waiter) -> {
			if (held) {
				waiter.caller.learnOfAHolder();
			}
			waiter.unavailable(reason, cause);
		});
	}

	private void finish(Iterable<Waiter> which, Consumer<Waiter> outcome) {
		List<Waiter> finished = new ArrayList<>();
		which.forEach(finished::add);
		for (Waiter waiter : finished) {
			remove(waiter);
			later(() -> outcome.accept(waiter));
		}
	}

	private void abandonToken() {
		SentToken dead = this.queued;
		this.queued = null;
		if (dead != null) {
			abandon(dead);
		}
	}

	private void abandon(SentToken dead) {
		later(releaseOf(dead));
	}

	/** The task must be run, for a shutdown waits for it from now on. */
	private Runnable releaseOf(SentToken dead) {
		Runnable done = this.host.delayDrain();
		return () -> this.services.cleaner().abandon(dead).whenComplete((held, failure) -> done.run());
	}

	private void pollIn(long delay) {
		this.poll = this.services.timer().schedule(delay, () -> update(() -> this.polled = true));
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
		if (this.contested && !waiter.caller.isLeader() && this.waiters.contains(waiter)) {
			long now = now();
			this.services.hotKeys().add(this.key, waiter.caller.label(), now - waiter.since, now);
		}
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
		return this.services.now();
	}

	private void later(Runnable effect) {
		if (this.effects.isEmpty()) {
			this.effects = new ArrayList<>(2);
		}
		this.effects.add(effect);
	}

	private boolean update(Runnable change) {
		List<Runnable> todo;
		synchronized (this) {
			if (this.retired) {
				return false;
			}
			change.run();
			advance();
			todo = this.effects;
			this.effects = List.of();
		}
		todo.forEach(Runnable::run);
		return true;
	}

	/** See the table above. */
	private enum State {

		ASKING, HELD, RELEASING, EMPTY, DUE, WAITING

	}

	/** The engine, which keeps the lines and the grants. */
	interface Host {

		boolean isDraining();

		HoldId newToken(Mode mode);

		/** Has the key's own line hold it for the caller. */
		Hold adopt(SentToken sent, HoldPolicy terms, long sentAt, Caller caller);

		void won(Grant grant);

		void ended(Grant grant);

		void retired(KeyCoordinator line);

		/** Keeps a shutdown from disconnecting until the returned task has run. */
		Runnable delayDrain();

		void reportIfDrained();

	}

}
