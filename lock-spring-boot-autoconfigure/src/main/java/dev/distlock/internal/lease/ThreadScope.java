package dev.distlock.internal.lease;

import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;

import dev.distlock.Lease;
import dev.distlock.LockBusyException;
import dev.distlock.OnLost;
import dev.distlock.internal.engine.Hold;
import dev.distlock.internal.options.LockPlan;
import dev.distlock.internal.store.Mode;
import dev.distlock.internal.support.LogText;
import org.jspecify.annotations.Nullable;

/**
 * The leases that each thread works under, or that its transactions keep. A thread that
 * has none keeps no state.
 */
public final class ThreadScope implements HeldLocks {

	/** Never changed. */
	private static final Deque<ThreadBinding> NO_BINDINGS = new ArrayDeque<>(0);

	/** Not a thread-local, which would be out of reach once its thread has ended. */
	private final Map<Thread, State> states = new ConcurrentHashMap<>();

	/** Returns this thread's bindings, innermost first. */
	public Collection<ThreadBinding> bindings() {
		State current = this.states.get(Thread.currentThread());
		return (current != null) ? current.bindings() : List.of();
	}

	/** Leaves out those that only a hook still keeps. */
	public Optional<ThreadBinding> innermostAtWork() {
		return bindings().stream().filter(ThreadBinding::isWorking).findFirst();
	}

	/** Returns the lease of the innermost work, unless another task is doing that. */
	public Optional<Lease> current() {
		return innermostAtWork().filter(ThreadBinding::isOfThisTask).map(ThreadBinding::lease);
	}

	/** Returns the innermost binding of a {@code Lock} with this id that is locked. */
	public Optional<ThreadBinding> lockedBy(Object lockId) {
		return bindings().stream()
			.filter((binding) -> lockId.equals(binding.lockId) && binding.isWorking())
			.findFirst();
	}

	/** Returns how many pieces of work under the key this thread is inside. */
	public long depthOf(String key) {
		return bindingsOn(key).stream()
			.takeWhile(ThreadBinding::isWorking)
			.filter((binding) -> binding.lease().holdOn(key) != null)
			.count();
	}

	/** Whether this thread works under the key, or one of its transactions keeps it. */
	public boolean has(String key) {
		return firstWith(key) != null;
	}

	/**
	 * Whether this thread's reads were made fresh for the key, and no work under it can
	 * have committed elsewhere since.
	 */
	public boolean isFreshUnder(String key) {
		ThreadBinding first = firstWith(key);
		if (first == null) {
			return false;
		}
		return (first.isWorking() || !bindingsOn(key).getLast().lease().isAsync())
				&& bindingsOn(key).stream().anyMatch((binding) -> binding.lease().options().freshReads());
	}

	/**
	 * Whether a future's work would have to wait for this thread to give up the key. It
	 * can follow earlier calls of its own method, which are taken to write in the same
	 * transaction as it does.
	 */
	public boolean keepsOutFuture(LockPlan plan, String key) {
		return depthOf(key) > 0 || (has(key) && plan.options().freshReads()
				&& !bindingsOn(key).getLast().lease().hasSameOrigin(plan, key));
	}

	/**
	 * Whether a transaction of this thread keeps a key that the thread is not working
	 * under.
	 */
	public boolean keepsAnyKey() {
		return bindings().stream().anyMatch((binding) -> !binding.isWorking() && !binding.lease().holds().isEmpty());
	}

	@Override
	public boolean isOfThisThread() {
		return true;
	}

	@Override
	public @Nullable Hold find(String key) {
		ThreadBinding binding = firstWith(key);
		Hold hold = (binding != null) ? binding.lease().holdOn(key) : null;
		if (binding == null || hold == null) {
			return null;
		}
		if (!hold.mode().isReader() && !binding.isOfThisTask()) {
			throw new LockBusyException("Lock " + LogText.of(key)
					+ " is held by another task of this fork/join thread, which waits for a future and cannot go on before this one ends. Run locked work on an executor of your own",
					List.of(key));
		}
		return binding.isWorking() ? hold : bindingsOn(key).getLast().lease().holdToTakeAgain(key);
	}

	private @Nullable ThreadBinding firstWith(String key) {
		for (ThreadBinding binding : bindingsOn(key)) {
			if (binding.lease().holdOn(key) != null) {
				return binding;
			}
		}
		return null;
	}

	/** Returns what a caller that never re-enters can take: what is merely kept. */
	public HeldLocks keptOnly() {
		return new HeldLocks() {

			@Override
			public boolean isOfThisThread() {
				return true;
			}

			@Override
			public @Nullable Hold find(String key) {
				return (depthOf(key) > 0) ? null : ThreadScope.this.find(key);
			}

		};
	}

	/**
	 * Returns the mode that each of this thread's entries into the hold has asked for.
	 */
	public List<Mode> modesOf(Hold hold) {
		return bindingsOn(hold.key()).stream()
			.map(ThreadBinding::lease)
			.filter((lease) -> lease.holdOn(hold.key()) == hold)
			.map((lease) -> lease.modeAskedFor(hold.key()))
			.toList();
	}

	@Override
	public List<Hold> holds() {
		return bindings().stream().flatMap((binding) -> binding.lease().holds().stream()).toList();
	}

	private Deque<ThreadBinding> bindingsOn(String key) {
		State current = this.states.get(Thread.currentThread());
		return (current != null) ? current.byKey().getOrDefault(key, NO_BINDINGS) : NO_BINDINGS;
	}

	/** Gives the lease to this thread. The id is that of the {@code Lock}, if any. */
	ThreadBinding bind(DefaultLease lease, @Nullable Object lockId) {
		ThreadBinding binding = new ThreadBinding(lease, lockId);
		add(binding);
		lease.markScoped();
		lease.workOn(binding.thread);
		if (interruptsOnLoss(binding) && !lease.watch(binding::interrupt)) {
			binding.interrupt();
		}
		return binding;
	}

	/** For a lease that belongs to no thread, so that a transaction can keep it. */
	void lend(DefaultLease lease, Consumer<ThreadBinding> keep) {
		ThreadBinding binding = new ThreadBinding(lease, null);
		keep.accept(binding);
		if (binding.isKept()) {
			add(binding);
			binding.endWork();
			settle(binding);
		}
	}

	/** Ends the thread's work under the lease, and leaves the lease open. */
	void unbind(ThreadBinding binding) {
		endWork(binding);
		settle(binding);
	}

	/** Ends a transaction's part in the lease. It never fails. */
	public CompletableFuture<?> letGo(ThreadBinding binding) {
		if (!binding.isWorking()) {
			remove(binding);
		}
		return binding.letGo();
	}

	/** A binding whose work has ended stays only for as long as it is kept. */
	private void settle(ThreadBinding binding) {
		if (!binding.isKept()) {
			remove(binding);
			return;
		}
		for (String key : binding.lease().keys()) {
			bindingsOn(key).remove(binding);
			bindingsOn(key).addLast(binding);
		}
	}

	private void endWork(ThreadBinding binding) {
		binding.endWork();
		if (interruptsOnLoss(binding) && !binding.lease().isHeld()) {
			// An interrupt was meant for lost work, not for what a pooled thread does
			// next.
			if (binding.wasInterrupted()) {
				Thread.interrupted();
			}
			if (bindings().stream().anyMatch((outer) -> outer.isWorking() && outer.wasInterrupted())) {
				binding.thread.interrupt();
			}
		}
	}

	private static boolean interruptsOnLoss(ThreadBinding binding) {
		return binding.lease().options().onLost() == OnLost.INTERRUPT;
	}

	private void add(ThreadBinding binding) {
		State current = this.states.computeIfAbsent(binding.thread,
				(absent) -> new State(new ArrayDeque<>(2), new HashMap<>(4)));
		current.bindings().push(binding);
		for (String key : binding.lease().keys()) {
			current.byKey().computeIfAbsent(key, (absent) -> new ArrayDeque<>(1)).addFirst(binding);
		}
	}

	private void remove(ThreadBinding binding) {
		binding.lease().workOn(null);
		State current = this.states.get(Thread.currentThread());
		if (current == null) {
			return;
		}
		// A call ends the innermost binding; a transaction ends its bindings oldest
		// first.
		if (current.bindings().peek() == binding) {
			current.bindings().pop();
		}
		else {
			current.bindings().removeLastOccurrence(binding);
		}
		for (String key : binding.lease().keys()) {
			current.byKey()
				.computeIfPresent(key, (same, users) -> (users.remove(binding) && users.isEmpty()) ? null : users);
		}
		if (current.bindings().isEmpty()) {
			this.states.remove(Thread.currentThread());
		}
	}

	/** Seeing that a thread has ended makes its state safe to read. */
	void forgetEndedThreads(Consumer<ThreadBinding> left) {
		this.states.forEach((thread, state) -> {
			if (!thread.isAlive() && this.states.remove(thread) != null) {
				state.bindings().forEach(left);
			}
		});
	}

	/**
	 * One transaction can keep many thousands of bindings, hence the index. For each key,
	 * the working ones come first, and the one whose work ended last comes last.
	 */
	private record State(Deque<ThreadBinding> bindings, Map<String, Deque<ThreadBinding>> byKey) {
	}

}
