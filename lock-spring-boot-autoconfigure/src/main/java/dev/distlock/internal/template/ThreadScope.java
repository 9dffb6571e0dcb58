package dev.distlock.internal.template;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;

import dev.distlock.LockBusyException;
import dev.distlock.internal.engine.Hold;
import dev.distlock.internal.support.Printable;
import org.jspecify.annotations.Nullable;

/** The scoped leases of each thread. A thread that has none keeps no state. */
public final class ThreadScope {

	private final Transactions transactions = new Transactions(this);

	/** Not a thread-local, which would be out of reach once its thread has ended. */
	private final Map<Thread, State> states = new ConcurrentHashMap<>();

	public Transactions transactions() {
		return this.transactions;
	}

	/** Returns this thread's entries, innermost first. */
	Collection<Scoped> entries() {
		State current = this.states.get(Thread.currentThread());
		return (current != null) ? current.entries() : List.of();
	}

	/** Leaves out those that only a transaction still keeps. */
	Optional<Scoped> innermostAtWork() {
		return entries().stream().filter(Scoped::isWorking).findFirst();
	}

	@Nullable Hold find(String key) {
		State current = this.states.get(Thread.currentThread());
		for (Scoped entry : (current != null) ? current.byKey().getOrDefault(key, List.of()) : List.<Scoped>of()) {
			Hold hold = entry.lease.holdOn(key);
			if (hold != null) {
				if (!hold.terms().mode().isReader() && !entry.isOfThisTask()) {
					throw new LockBusyException("Lock " + Printable.of(key)
							+ " is held by another task of this fork/join thread, which waits for a future and cannot go on before this one ends. Run locked work on an executor of your own",
							List.of(key));
				}
				return hold;
			}
		}
		return null;
	}

	void add(Scoped entry) {
		State current = this.states.computeIfAbsent(entry.thread,
				(absent) -> new State(new ArrayDeque<>(2), new HashMap<>(4)));
		current.entries().push(entry);
		for (String key : entry.lease.keys()) {
			current.byKey().computeIfAbsent(key, (absent) -> new ArrayList<>(1)).add(entry);
		}
	}

	void remove(Scoped entry) {
		State current = this.states.get(Thread.currentThread());
		if (current == null) {
			return;
		}
		// A call ends the innermost entry; a transaction ends its entries oldest first.
		if (current.entries().peek() == entry) {
			current.entries().pop();
		}
		else {
			current.entries().removeLastOccurrence(entry);
		}
		for (String key : entry.lease.keys()) {
			current.byKey()
				.computeIfPresent(key, (same, users) -> (users.remove(entry) && users.isEmpty()) ? null : users);
		}
		if (current.entries().isEmpty()) {
			this.states.remove(Thread.currentThread());
		}
	}

	/** Seeing that a thread has ended makes its state safe to read. */
	void forgetEndedThreads(Consumer<Scoped> left) {
		this.states.forEach((thread, state) -> {
			if (!thread.isAlive() && this.states.remove(thread) != null) {
				state.entries().forEach(left);
			}
		});
	}

	/** One transaction can keep many thousands of entries, hence the index. */
	private record State(Deque<Scoped> entries, Map<String, List<Scoped>> byKey) {
	}

}
