package dev.distlock.internal.lease;

import java.util.Collection;
import java.util.Deque;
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

	/** Not a thread-local, which would be out of reach once its thread has ended. */
	private final Map<Thread, ThreadBindings> byThread = new ConcurrentHashMap<>();

	/** Returns this thread's bindings, innermost first. */
	public Collection<ThreadBinding> bindings() {
		return ofThisThread().all();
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
		return (first.isWorking() || !bindingsOn(key).getLast().async)
				&& bindingsOn(key).stream().anyMatch((binding) -> binding.lease().options().freshReads());
	}

	/**
	 * Whether a future's work would have to wait for this thread to give up the key. It
	 * can follow earlier calls of its own method, which are taken to write in the same
	 * transaction as it does.
	 */
	public boolean keepsOutFuture(LockPlan plan, String key) {
		if (depthOf(key) > 0) {
			return true;
		}
		// Each annotation has its own instance of the options.
		return has(key) && plan.options().freshReads()
				&& bindingsOn(key).getLast().lease().optionsOf(key) != plan.optionsOf(key);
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
			.map((lease) -> lease.optionsOf(hold.key()).policy().mode())
			.toList();
	}

	@Override
	public List<Hold> holds() {
		return bindings().stream().flatMap((binding) -> binding.lease().holds().stream()).toList();
	}

	private Deque<ThreadBinding> bindingsOn(String key) {
		return ofThisThread().on(key);
	}

	private ThreadBindings ofThisThread() {
		return this.byThread.getOrDefault(Thread.currentThread(), ThreadBindings.NONE);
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
	public CompletableFuture<?> letGo(ThreadBinding binding, boolean willWait) {
		if (!binding.isWorking()) {
			remove(binding);
		}
		return binding.letGo(willWait);
	}

	/** A binding whose work has ended stays only for as long as it is kept. */
	private void settle(ThreadBinding binding) {
		if (binding.isKept()) {
			ofThisThread().workEnded(binding);
		}
		else {
			remove(binding);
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
		this.byThread.computeIfAbsent(binding.thread, (absent) -> new ThreadBindings()).add(binding);
	}

	private void remove(ThreadBinding binding) {
		binding.lease().workOn(null);
		ThreadBindings current = this.byThread.get(Thread.currentThread());
		if (current != null) {
			current.remove(binding);
			if (current.all().isEmpty()) {
				this.byThread.remove(Thread.currentThread());
			}
		}
	}

	/** Seeing that a thread has ended makes its bindings safe to read. */
	void forgetEndedThreads(Consumer<ThreadBinding> left) {
		this.byThread.forEach((thread, bindings) -> {
			if (!thread.isAlive() && this.byThread.remove(thread) != null) {
				bindings.all().forEach(left);
			}
		});
	}

}
