package dev.distlock.internal.engine;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Predicate;

import dev.distlock.LockLostException;
import dev.distlock.internal.store.Capabilities;
import dev.distlock.internal.store.HoldId;
import dev.distlock.internal.store.LockExecutor;
import dev.distlock.internal.store.Mode;
import dev.distlock.internal.store.StoreException;
import dev.distlock.internal.support.LogText;
import dev.distlock.internal.support.RateLimitedLog;
import dev.distlock.internal.support.Timer;
import org.jspecify.annotations.Nullable;

/** One instance's waits and holds, from start-up to shutdown. */
public final class LockEngine implements AutoCloseable {

	private static final String SHUT_DOWN = "The application has shut down";

	private static final String LOST_AT_SHUTDOWN = "the application shut down";

	private final EngineContext context;

	private final KeyRegistry registry;

	private volatile boolean closed;

	/** Null while the store is not started. Guarded by this object's monitor. */
	private @Nullable Runnable stopStore;

	public LockEngine(LockExecutor store, Timer timer, EngineSettings settings) {
		this.context = EngineContext.of(store, timer, settings);
		this.registry = new KeyRegistry(this.context);
	}

	/**
	 * Waits for the request's first key, and takes with it as many of the next ones as
	 * one command can. Cancelling the future ends the wait.
	 * @return the holds, in the order of their keys; it may complete on a thread that
	 * must not be blocked
	 */
	public CompletableFuture<List<Hold>> acquireAll(HoldRequest request) {
		if (waiting() >= Crowd.MOST_WAITERS) {
			return CompletableFuture.failedFuture(Waiter.unavailable(request.key(), Crowd.MOST_WAITERS
					+ " calls in this instance are waiting for locks already, which is the limit. Start fewer at once, or shorten their wait time",
					null));
		}
		if (!this.closed) {
			Waiter waiter = this.registry.enter(withKeysOfOneCommand(request));
			if (!this.closed) {
				return waiter;
			}
			// Nothing would renew a lease that was won during the shutdown.
			waiter.cancel(false);
			waiter.thenAccept(Hold::giveBack);
		}
		return CompletableFuture.failedFuture(Waiter.unavailable(request.key(), SHUT_DOWN, null));
	}

	/** A further key must not overtake the callers here that hold or await it. */
	private HoldRequest withKeysOfOneCommand(HoldRequest request) {
		List<String> keys = request.keys();
		int count = 1;
		while (count < keys.size() && request.policy().mode().isExclusive()
				&& !this.registry.isHeldOrAwaited(keys.get(count))
				&& this.context.store().takesTogether(request.key(), keys.get(count))) {
			count++;
		}
		return (count < keys.size()) ? request.withKeys(keys.subList(0, count)) : request;
	}

	/** Takes the place of a handed-over lease's marker. It blocks. */
	public Hold resume(String key, HoldId marker, HoldPolicy policy, Caller caller) {
		capabilities().require(Capabilities.Feature.HAND_OVER);
		if (this.closed) {
			throw Waiter.unavailable(key, SHUT_DOWN, null);
		}
		SentId sent = this.context.newId(key, policy.mode(), policy.lease());
		try {
			if (!this.context.swaps().resume(marker, sent)) {
				throw new LockLostException("Lock " + LogText.of(key)
						+ " cannot be resumed: its time has run out, it has been resumed or freed already, or the text was changed. Acquire it again",
						List.of(key));
			}
		}
		catch (StoreException ex) {
			throw Waiter.unavailable(key, ex.getMessage(), ex);
		}
		Hold hold = this.registry.adopt(sent, policy, caller);
		hold.resumedFrom(marker);
		if (this.closed) {
			hold.lose(LOST_AT_SHUTDOWN);
		}
		return hold;
	}

	/**
	 * Finds out whether no key's server can be reached, and no holder here is in the way.
	 * That takes a few seconds, unless the outage is known or a server answers.
	 */
	public CompletableFuture<Boolean> isCutOffFrom(List<String> keys, Mode mode) {
		Outages outages = this.context.outages();
		CompletableFuture<?>[] verdicts = keys.stream()
			.map((key) -> outages.suspect(key, this.context.now()))
			.toArray(CompletableFuture[]::new);
		return CompletableFuture.allOf(verdicts)
			.thenApply((decided) -> !this.context.drain().hasBegun()
					&& keys.stream().allMatch((key) -> outages.age(key) >= 0) && !isInUseHere(keys, mode));
	}

	private boolean isInUseHere(List<String> keys, Mode mode) {
		return this.registry.grantsWithTheLost()
			.stream()
			.filter((grant) -> keys.contains(grant.sentId().key()) && !grant.callers().isEmpty())
			.anyMatch((grant) -> !mode.isReader() || !grant.sentId().id().mode().isReader());
	}

	/** Declares this instance's holds on the key lost. */
	public void lose(String key, String reason) {
		this.registry.grants()
			.stream()
			.filter((grant) -> grant.sentId().key().equals(key))
			.forEach((grant) -> grant.validity.lose(reason));
	}

	/** Connects, and listens for wake-ups. Before this, waiters poll. */
	public synchronized void start() {
		this.context.drain().reset();
		this.context.outages().setStopped(false);
		if (this.stopStore == null) {
			// Wake-ups for what is held already are addressed to the present instance id.
			if (isIdle()) {
				this.context.ids().forgetInstanceId();
			}
			this.stopStore = this.context.store().executor().start(this.context.ids().instanceId(), this.registry);
		}
	}

	/**
	 * The first step of a shutdown. The application is finishing its work, so callers go
	 * on waiting, unless none of them gets their key during one such interval.
	 */
	public void endStalledWaits(Duration interval) {
		this.context.outages().setStopped(true);
		this.registry.coordinators().forEach(KeyCoordinator::dismissIfStalled);
		timer().schedule(interval.toNanos(), () -> endStalledWaits(interval));
	}

	/**
	 * The second step ends all waiting. Holders keep renewing, and a free key can still
	 * be taken.
	 * @return completes when nothing is held, or else at the stop
	 */
	public CompletableFuture<?> drain() {
		CompletableFuture<?> drained = this.context.drain().begin(this.registry::isIdle);
		this.context.outages().setStopped(true);
		this.registry.coordinators().forEach(KeyCoordinator::dismissAll);
		this.context.drain().check();
		return drained;
	}

	/** The third step disconnects, until the next start or use. */
	public synchronized void stop() {
		if (this.stopStore != null) {
			this.stopStore.run();
			this.stopStore = null;
		}
		this.context.ids().forgetInstanceId();
		this.context.drain().giveUp();
	}

	/**
	 * The last step tells the remaining holders of their loss. Their work may go on, so
	 * their keys are left to expire.
	 */
	@Override
	public void close() {
		this.closed = true;
		StoreException reason = new StoreException(StoreException.Kind.DENIED, SHUT_DOWN, null);
		this.registry.coordinators().forEach((coordinator) -> coordinator.failAll(reason));
		drain();
		this.registry.grants().forEach((grant) -> grant.validity.lose(LOST_AT_SHUTDOWN));
		this.context.retrier().close();
		this.context.timer().close();
		stop();
		this.context.log().flush();
	}

	public boolean isIdle() {
		return this.registry.isIdle();
	}

	/** Whether callers of that kind hold something, and nothing else is going on. */
	public boolean holdsOnly(Predicate<Caller> kind) {
		// Coordinators come first: one adds its grant or delays the drain before it
		// retires.
		return this.registry.coordinators().stream().allMatch(KeyCoordinator::isOnlyHeld)
				&& !this.context.drain().isDelayed() && !this.registry.grants().isEmpty()
				&& this.registry.grants()
					.stream()
					.map(Grant::callers)
					.allMatch((callers) -> !callers.isEmpty() && callers.stream().allMatch(kind));
	}

	public int waiting() {
		return this.context.crowd().waiters();
	}

	public void forEachWait(Consumer<Wait> visitor) {
		this.registry.coordinators().forEach((coordinator) -> coordinator.waits().forEach(visitor));
	}

	public void forEachHold(Visitor visitor) {
		for (Grant grant : this.registry.grants()) {
			grant.callers().forEach((caller) -> visitor.visit(grant.sentId().key(), grant.sentId().id(), caller));
		}
	}

	/** Returns a copy of the tallies of the waits that have ended. */
	public HotKeys hotKeys() {
		return this.context.hotKeys().copy(this.context.now());
	}

	public Timer timer() {
		return this.context.timer();
	}

	public EngineSettings settings() {
		return this.context.settings();
	}

	public Capabilities capabilities() {
		return this.context.store().capabilities();
	}

	public RateLimitedLog log() {
		return this.context.log();
	}

	/** Is shown one caller's hold on one key. */
	@FunctionalInterface
	public interface Visitor {

		void visit(String key, HoldId id, Caller caller);

	}

}
