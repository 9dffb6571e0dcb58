package dev.distlock.internal.template;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

import dev.distlock.internal.engine.Hold;
import org.jspecify.annotations.Nullable;

/** The scoped leases of each thread. A thread that has none keeps no state. */
public final class ThreadScope {

	@SuppressWarnings("ThreadLocalUsage")
	private final ThreadLocal<@Nullable State> state = new ThreadLocal<>();

	/** Returns this thread's entries, innermost first. */
	Collection<Scoped> entries() {
		State current = this.state.get();
		return (current != null) ? current.entries() : List.of();
	}

	@Nullable Hold find(String key) {
		State current = this.state.get();
		for (Scoped entry : (current != null) ? current.byKey().getOrDefault(key, List.of()) : List.<Scoped>of()) {
			Hold hold = entry.lease.holdOn(key);
			if (hold != null) {
				return hold;
			}
		}
		return null;
	}

	void add(Scoped entry) {
		State current = this.state.get();
		if (current == null) {
			current = new State(new ArrayDeque<>(2), new HashMap<>(4));
			this.state.set(current);
		}
		current.entries().push(entry);
		for (String key : entry.lease.keys()) {
			current.byKey().computeIfAbsent(key, (absent) -> new ArrayList<>(1)).add(entry);
		}
	}

	void remove(Scoped entry) {
		State current = this.state.get();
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
			this.state.remove();
		}
	}

	/** One transaction can keep many thousands of entries, hence the index. */
	private record State(Deque<Scoped> entries, Map<String, List<Scoped>> byKey) {

	}

}
