package dev.distlock.internal.engine;

import java.util.Collection;
import java.util.Collections;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

import dev.distlock.internal.store.Mode;
import org.jspecify.annotations.Nullable;

/**
 * This instance's callers that wait for one key, in order of arrival. The key's
 * {@link KeyMonitor} guards it.
 * <p>
 * A waiter whose wait time is up is <em>overdue</em>. It stays until there is evidence of
 * what to tell it: busy needs a holder in this instance, or a refusal of a command that
 * was sent during its wait.
 */
final class WaiterQueue {

	private final EngineContext context;

	private final KeyMonitor monitor;

	/** Both sets take no memory while they are empty, as they are for most held keys. */
	private Set<Waiter> waiters = Collections.emptySet();

	private Set<Waiter> overdue = Collections.emptySet();

	/** Somebody has found the key taken, so the waits here count towards the hot keys. */
	private boolean contended;

	/** No waiter has got the key since a shutdown last looked. */
	private boolean stalled;

	WaiterQueue(EngineContext context, KeyMonitor monitor) {
		this.context = context;
		this.monitor = monitor;
	}

	void add(Waiter waiter) {
		this.context.crowd().enter(isEmpty());
		this.waiters = with(this.waiters, waiter);
	}

	void markOverdue(Waiter waiter) {
		if (this.waiters.contains(waiter)) {
			this.overdue = with(this.overdue, waiter);
		}
	}

	void markContended() {
		this.contended = true;
	}

	/** Cuts the wait short for a shutdown, which leaves the waiter one last try. */
	void dismiss(Waiter waiter) {
		if (!this.overdue.contains(waiter)) {
			markOverdue(waiter);
			waiter.dismiss();
		}
	}

	/** Dismisses all waiters if none has got the key since the last call. */
	void dismissIfStalled() {
		if (this.stalled) {
			this.waiters.forEach(this::dismiss);
		}
		this.stalled = true;
	}

	boolean isEmpty() {
		return this.waiters.isEmpty();
	}

	Collection<Waiter> all() {
		return this.waiters;
	}

	Collection<Waiter> overdue() {
		return this.overdue;
	}

	Waiter head() {
		return this.waiters.iterator().next();
	}

	/** Whether there is a first waiter, and it has this policy. */
	boolean headWants(HoldPolicy policy) {
		return !isEmpty() && head().policy().equals(policy);
	}

	/** Readers that wait side by side enter together, with one hold id. */
	Mode modeToAskFor() {
		Iterator<Waiter> front = this.waiters.iterator();
		HoldPolicy policy = front.next().policy();
		boolean severalReaders = policy.mode().isReader() && front.hasNext() && front.next().policy().equals(policy);
		return severalReaders ? Mode.READER_GROUP : policy.mode();
	}

	/** Removes the first waiter, which gets the key. */
	Waiter takeHead() {
		Waiter head = head();
		remove(head);
		this.stalled = false;
		return head;
	}

	void endAsBusy(Collection<Waiter> which, @Nullable String holder) {
		end(which, (waiter) -> waiter.busy(holder, this.context.now()));
	}

	/** A caller that knows of a holder must not go on to run without the lock. */
	void endAsUnavailable(Collection<Waiter> which, @Nullable String reason, @Nullable Throwable cause,
			boolean holderKnown) {
		end(which, (waiter) -> {
			if (holderKnown) {
				waiter.caller().learnOfAHolder();
			}
			waiter.unavailable(reason, cause);
		});
	}

	private void end(Collection<Waiter> which, Consumer<Waiter> outcome) {
		for (Waiter waiter : List.copyOf(which)) {
			remove(waiter);
			this.monitor.later(() -> outcome.accept(waiter));
		}
	}

	void remove(Waiter waiter) {
		if (!this.waiters.contains(waiter)) {
			return;
		}
		if (this.contended && !waiter.caller().isLeader()) {
			long now = this.context.now();
			this.context.hotKeys().add(waiter.request.key(), waiter.caller().label(), now - waiter.since, now);
		}
		this.waiters = without(this.waiters, waiter);
		this.overdue = without(this.overdue, waiter);
		this.context.crowd().leave(isEmpty());
	}

	private static Set<Waiter> with(Set<Waiter> set, Waiter waiter) {
		Set<Waiter> grown = set.isEmpty() ? new LinkedHashSet<>(2) : set;
		grown.add(waiter);
		return grown;
	}

	private static Set<Waiter> without(Set<Waiter> set, Waiter waiter) {
		return (set.remove(waiter) && set.isEmpty()) ? Collections.emptySet() : set;
	}

}
