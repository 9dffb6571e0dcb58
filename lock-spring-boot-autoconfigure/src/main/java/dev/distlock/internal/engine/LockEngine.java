package dev.distlock.internal.engine;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Predicate;

import dev.distlock.LockUnavailableException;
import dev.distlock.internal.store.Capabilities;
import dev.distlock.internal.store.LockExecutor;
import dev.distlock.internal.store.Mode;
import dev.distlock.internal.store.StoreException;
import dev.distlock.internal.store.Token;
import dev.distlock.internal.support.Alerts;
import dev.distlock.internal.support.Printable;
import dev.distlock.internal.support.Timer;
import dev.distlock.internal.support.Waits;
import org.jspecify.annotations.Nullable;

/** One instance's lines and ownerships, from start-up to shutdown. */
public final class LockEngine implements AutoCloseable {

	private static final String SHUT_DOWN = "The application has shut down";

	final LockExecutor store;

	final Timer timer;

	final Cleaner cleaner;

	final Settings settings;

	final Retries retries;

	private final Alerts alerts;

	private final LockExecutor blockingStore;

	/** Null from a stop to the next use: two JVMs may be restored from one snapshot. */
	private final AtomicReference<@Nullable String> instanceId = new AtomicReference<>();

	private final AtomicLong sequence = new AtomicLong();

	private final Map<String, Line> lines = new ConcurrentHashMap<>();

	private final Set<Ownership> ownerships = ConcurrentHashMap.newKeySet();

	/** Set while draining. */
	private volatile @Nullable CompletableFuture<Boolean> drained;

	private volatile boolean closed;

	private @Nullable Runnable stopStore;

	public LockEngine(LockExecutor store, Timer timer, Settings settings) {
		this.store = store;
		this.blockingStore = store.blocking();
		this.timer = timer;
		this.retries = new Retries(timer);
		this.alerts = new Alerts(timer);
		this.cleaner = new Cleaner(store, timer, this.retries);
		this.settings = settings;
	}

	/**
	 * Waits in line for a key. Cancelling the future leaves the line. It may complete on
	 * a thread that must not be blocked.
	 * @param blocking whether this thread may be used to send
	 */
	public CompletableFuture<Hold> acquire(String key, Terms terms, Duration waitTime, boolean blocking) {
		while (!this.closed) {
			Waiter waiter = this.lines.computeIfAbsent(key, (absent) -> new Line(this, absent))
				.enter(terms, waitTime, store(blocking));
			if (waiter != null && !this.closed) {
				return waiter;
			}
			if (waiter != null) {
				// Nothing would renew a lease that was won during the shutdown.
				waiter.cancel(false);
				waiter.thenAccept(Hold::giveBack);
			}
		}
		return CompletableFuture.failedFuture(new LockUnavailableException(
				"Lock " + Printable.of(key) + " is unavailable. " + SHUT_DOWN, List.of(key)));
	}

	public Timer timer() {
		return this.timer;
	}

	public Settings settings() {
		return this.settings;
	}

	public Capabilities capabilities() {
		return this.store.capabilities();
	}

	public Alerts alerts() {
		return this.alerts;
	}

	/** Connects, and listens for wake-ups. Before this, waiters poll. */
	public synchronized void start() {
		this.drained = null;
		if (this.stopStore == null) {
			// What is held already must stay within reach of its wake-ups.
			if (isIdle()) {
				this.instanceId.set(null);
			}
			this.stopStore = this.store.start(instanceId(), new Hints());
		}
	}

	/** Disconnects, until the next start or use. */
	public synchronized void stop() {
		if (this.stopStore != null) {
			this.stopStore.run();
			this.stopStore = null;
		}
		this.instanceId.set(null);
	}

	private String instanceId() {
		return Objects.requireNonNull(this.instanceId
			.updateAndGet((id) -> (id != null) ? id : UUID.randomUUID().toString().replace("-", "")));
	}

	/**
	 * Ends all waiting. Holders keep renewing, and a free key can still be taken.
	 * @return completes when nothing is held
	 */
	public CompletableFuture<?> drain() {
		CompletableFuture<Boolean> idle = new CompletableFuture<>();
		this.drained = idle;
		this.lines.values().forEach(Line::dismissAll);
		reportIfDrained();
		return idle;
	}

	/**
	 * Holders are told of their loss. Their work may go on, so their keys must expire.
	 */
	@Override
	public void close() {
		this.closed = true;
		StoreException reason = new StoreException(StoreException.Kind.DENIED, SHUT_DOWN, null);
		this.lines.values().forEach((line) -> line.failAll(reason));
		drain();
		this.ownerships.forEach((ownership) -> ownership.lose("the application shut down", false));
		this.timer.close();
		this.alerts.sumUp();
		stop();
	}

	public boolean isIdle() {
		return this.lines.isEmpty() && this.ownerships.isEmpty();
	}

	/** Whether something is held, and all of it by holds of that kind. */
	public boolean holdsOnly(Predicate<Hold> kind) {
		return !this.ownerships.isEmpty() && this.ownerships.stream()
			.map(Ownership::holds)
			.allMatch((holds) -> !holds.isEmpty() && holds.stream().allMatch(kind));
	}

	public int waiting() {
		return this.lines.values().stream().mapToInt(Line::size).sum();
	}

	public void forEachHold(Consumer<Hold> action) {
		this.ownerships.forEach((ownership) -> ownership.holds().forEach(action));
	}

	/** Declares this instance's holds on the key lost. */
	public void lose(String key, String reason) {
		this.ownerships.stream().filter((it) -> it.ticket.key().equals(key)).forEach((it) -> it.lose(reason, false));
	}

	public boolean isDraining() {
		return this.drained != null;
	}

	LockExecutor store(boolean blocking) {
		return (blocking && Waits.canBlockInClient()) ? this.blockingStore : this.store;
	}

	Token newToken(Mode mode) {
		return Token.of(this.settings.instanceName(), instanceId(), this.sequence.incrementAndGet(), mode);
	}

	void retire(Line line) {
		this.lines.remove(line.key, line);
	}

	void add(Ownership ownership) {
		this.ownerships.add(ownership);
	}

	void remove(Ownership ownership) {
		this.ownerships.remove(ownership);
		reportIfDrained();
	}

	void reportIfDrained() {
		CompletableFuture<Boolean> idle = this.drained;
		if (idle != null && isIdle()) {
			idle.complete(true);
		}
	}

	/** The settings that apply to every lock of this instance. */
	public record Settings(String instanceName, Duration commandTimeout, Duration localHandoff) {
	}

	private final class Hints implements LockExecutor.Listener {

		@Override
		public void wake(String key) {
			Line line = LockEngine.this.lines.get(key);
			if (line != null) {
				line.wake();
			}
		}

		@Override
		public void moved() {
			LockEngine.this.ownerships.forEach(Ownership::renew);
		}

	}

}
