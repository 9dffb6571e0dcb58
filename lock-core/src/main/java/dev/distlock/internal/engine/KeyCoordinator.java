package dev.distlock.internal.engine;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;

import dev.distlock.internal.store.StoreException;
import org.jspecify.annotations.Nullable;

/**
 * Everything that this instance knows of one key: its waiters, its local hold, and where
 * they stand with the store. Each method turns something that has happened into an event.
 * A coordinator retires once nobody here holds or awaits its key.
 */
final class KeyCoordinator {

	private final EngineContext context;

	private final KeyMonitor monitor = new KeyMonitor(this::advance);

	private final WaiterQueue waiters;

	private final LocalHolder local;

	private final AcquireMachine machine;

	private final Consumer<KeyCoordinator> onRetire;

	KeyCoordinator(EngineContext context, LocalHolder.Registry registry, Consumer<KeyCoordinator> onRetire) {
		this.context = context;
		this.onRetire = onRetire;
		this.waiters = new WaiterQueue(context, this.monitor);
		this.local = new LocalHolder(context, this.monitor, this.waiters, registry);
		this.machine = new AcquireMachine(context, this.waiters, this.local, new KeyCommands(context, this.monitor));
	}

	private void advance() {
		if (this.local.exists() && !this.waiters.isEmpty()) {
			this.waiters.markContended();
		}
		if (this.local.isInUse() && !this.waiters.overdue().isEmpty()) {
			this.waiters.endAsBusy(this.waiters.overdue(), this.context.settings().instanceName());
		}
		this.machine.advance();
		if (this.waiters.isEmpty() && !this.local.exists() && !this.machine.isInFlight()) {
			this.monitor.retire();
			this.onRetire.accept(this);
			this.monitor.later(this.context.drain()::check);
		}
	}

	/** Returns null if this coordinator has just retired, and the key needs a new one. */
	@Nullable Waiter enter(HoldRequest request) {
		Waiter waiter = new Waiter(request, this.context.now(), this::leave);
		long outageAge = this.context.outages().age(request.key());
		boolean entered = this.monitor.handle(() -> {
			this.waiters.add(waiter);
			if (!this.local.exists() && outageAge > waiter.waitTime()) {
				this.machine.endAsUnavailable(List.of(waiter), this.context.outages().failure(outageAge));
			}
			else if (request.waitTime().isZero()) {
				this.waiters.markOverdue(waiter);
			}
			else if (this.context.drain().hasBegun()) {
				this.waiters.dismiss(waiter);
			}
		});
		if (!entered) {
			return null;
		}
		waiter.afterWaitTime(this.context.timer(), 0, () -> timeIsUp(waiter));
		return waiter;
	}

	/** The waiter's last try gets one command timeout. */
	private void timeIsUp(Waiter waiter) {
		this.monitor.handle(() -> this.waiters.markOverdue(waiter));
		waiter.afterWaitTime(this.context.timer(), this.context.commandTimeout(), () -> giveUp(waiter));
	}

	private void giveUp(Waiter waiter) {
		this.monitor.handle(() -> {
			AcquireState known = this.machine.lastKnown();
			String reason = (known.problem() != null) ? known.problem() : this.context.noAnswer().getMessage();
			if (this.waiters.all().contains(waiter)) {
				this.waiters.endAsUnavailable(List.of(waiter), reason, null, known.knowsOfAHolder());
			}
		});
	}

	private void leave(Waiter waiter) {
		this.monitor.handle(() -> this.waiters.remove(waiter));
	}

	/**
	 * Holds the key for a caller that has won it by a resume, or by its command for
	 * another key. Returns null as {@link #enter} does.
	 */
	@Nullable Hold adopt(SentId sent, HoldPolicy policy, Caller caller) {
		AtomicReference<@Nullable Hold> hold = new AtomicReference<>();
		this.monitor.handle(
				() -> hold.set(new Hold(this.context, this.local.open(sent, policy, sent.firstSentAt()), caller, 0)));
		return hold.get();
	}

	void wake() {
		this.monitor.handle(() -> {
			this.machine.wake();
			this.local.recheck();
		});
	}

	void pollNow() {
		this.monitor.handle(this.machine::pollNow);
	}

	void toldNext() {
		this.monitor.handle(this.machine::toldNext);
	}

	void granted(String id, Duration lease) {
		this.monitor.handle(() -> this.machine.granted(id, lease));
	}

	void dismissAll() {
		this.monitor.handle(() -> this.waiters.all().forEach(this.waiters::dismiss));
	}

	void dismissIfStalled() {
		this.monitor.handle(this.waiters::dismissIfStalled);
	}

	void failAll(StoreException reason) {
		this.monitor.handle(() -> this.machine.endAsUnavailable(this.waiters.all(), reason));
	}

	/** Whether a caller is using the key, and no command for it is on its way. */
	boolean isOnlyHeld() {
		synchronized (this.monitor) {
			return this.local.isInUse() && !this.machine.isInFlight();
		}
	}

	List<Wait> waits() {
		synchronized (this.monitor) {
			if (this.waiters.isEmpty()) {
				return List.of();
			}
			boolean refused = this.local.exists() || this.machine.lastKnown().isRefused();
			long now = this.context.now();
			return this.waiters.all().stream().map((waiter) -> waiter.asOf(now, refused)).toList();
		}
	}

}
