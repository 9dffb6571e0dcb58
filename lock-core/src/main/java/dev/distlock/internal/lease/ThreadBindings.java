package dev.distlock.internal.lease;

import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;

/**
 * One thread's bindings, which only that thread changes. A transaction can keep many
 * thousands, so they are also indexed by key.
 */
final class ThreadBindings {

	/** For a thread that has none. It is never changed. */
	static final ThreadBindings NONE = new ThreadBindings();

	private static final Deque<ThreadBinding> NO_BINDINGS = new ArrayDeque<>(0);

	private final Deque<ThreadBinding> all = new ArrayDeque<>(2);

	private final Map<String, Deque<ThreadBinding>> byKey = new HashMap<>(4);

	/** Returns them innermost first. */
	Collection<ThreadBinding> all() {
		return this.all;
	}

	/** The working ones come first, and the one whose work ended last comes last. */
	Deque<ThreadBinding> on(String key) {
		return this.byKey.getOrDefault(key, NO_BINDINGS);
	}

	void add(ThreadBinding binding) {
		this.all.push(binding);
		for (String key : binding.lease().keys()) {
			this.byKey.computeIfAbsent(key, (absent) -> new ArrayDeque<>(1)).addFirst(binding);
		}
	}

	void workEnded(ThreadBinding binding) {
		for (String key : binding.lease().keys()) {
			on(key).remove(binding);
			on(key).addLast(binding);
		}
	}

	void remove(ThreadBinding binding) {
		// A call ends the innermost binding, and a transaction ends its oldest first.
		if (this.all.peek() == binding) {
			this.all.pop();
		}
		else {
			this.all.removeLastOccurrence(binding);
		}
		for (String key : binding.lease().keys()) {
			this.byKey.computeIfPresent(key,
					(same, users) -> (users.remove(binding) && users.isEmpty()) ? null : users);
		}
	}

}
