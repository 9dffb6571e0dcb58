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
import org.jspecify.annotations.Nullable;

/** One instance's lines and grants, from start-up to shutdown. */
public final class LockEngine implements AutoCloseable {

	private static final String SHUT_DOWN = "The application has shut down";

	private final Services services;

	private final Line.Host host = new Host();

	/** Null from a stop to the next use: two JVMs may be restored from one snapshot. */
	private final AtomicReference<@Nullable String> instanceId = new AtomicReference<>();

	private final AtomicLong sequence = new AtomicLong();

	private final Map<String, Line> lines = new ConcurrentHashMap<>();

	private final Set<Grant> grants = ConcurrentHashMap.newKeySet();

	/** Set while draining. */
	private volatile @Nullable CompletableFuture<Boolean> drained;

	private volatile boolean closed;

	private @Nullable Runnable stopStore;

	public LockEngine(LockExecutor store, Timer timer, EngineSettings settings) {
		this.services = Services.of(store, timer, settings);
	}

	/**
	 * Waits in line for a key. Cancelling the future leaves the line. It may complete on
	 * a thread that must not be blocked.
	 */
	public CompletableFuture<Hold> acquire(String key, Terms terms, Duration waitTime, Caller caller) {
		while (!this.closed) {
			Waiter waiter = this.lines.computeIfAbsent(key, (absent) -> new Line(this.services, this.host, absent))
				.enter(terms, waitTime, caller);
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
		return this.services.timer();
	}

	public EngineSettings settings() {
		return this.services.settings();
	}

	public Capabilities capabilities() {
		return this.services.store().capabilities();
	}

	public Alerts alerts() {
		return this.services.alerts();
	}

	/** Connects, and listens for wake-ups. Before this, waiters poll. */
	public synchronized void start() {
		this.drained = null;
		if (this.stopStore == null) {
			// What is held already must stay within reach of its wake-ups.
			if (isIdle()) {
				this.instanceId.set(null);
			}
			this.stopStore = this.services.store().start(instanceId(), new Hints());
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
		this.grants.forEach((grant) -> grant.watchdog.lose("the application shut down"));
		this.services.timer().close();
		this.services.alerts().sumUp();
		stop();
	}

	public boolean isIdle() {
		return this.lines.isEmpty() && this.grants.isEmpty();
	}

	/** Whether something is held, and all of it by callers of that kind. */
	public boolean holdsOnly(Predicate<Caller> kind) {
		return !this.grants.isEmpty() && this.grants.stream()
			.map(Grant::callers)
			.allMatch((callers) -> !callers.isEmpty() && callers.stream().allMatch(kind));
	}

	public int waiting() {
		return this.lines.values().stream().mapToInt(Line::size).sum();
	}

	public void forEachHold(Visitor visitor) {
		this.grants.forEach((grant) -> grant.callers()
			.forEach((caller) -> visitor.visit(grant.sent.key(), grant.sent.token(), caller)));
	}

	/** Declares this instance's holds on the key lost. */
	public void lose(String key, String reason) {
		this.grants.stream().filter((it) -> it.sent.key().equals(key)).forEach((it) -> it.watchdog.lose(reason));
	}

	public boolean isDraining() {
		return this.drained != null;
	}

	private void reportIfDrained() {
		CompletableFuture<Boolean> idle = this.drained;
		if (idle != null && isIdle()) {
			idle.complete(true);
		}
	}

	/** Is shown one caller's hold on one key. */
	@FunctionalInterface
	public interface Visitor {

		void visit(String key, Token token, Caller caller);

	}

	private final class Host implements Line.Host {

		@Override
		public boolean isDraining() {
			return LockEngine.this.isDraining();
		}

		@Override
		public Token newToken(Mode mode) {
			return Token.of(settings().instanceName(), instanceId(), LockEngine.this.sequence.incrementAndGet(), mode);
		}

		@Override
		public void won(Grant grant) {
			LockEngine.this.grants.add(grant);
		}

		@Override
		public void ended(Grant grant) {
			LockEngine.this.grants.remove(grant);
			reportIfDrained();
		}

		@Override
		public void retired(Line line) {
			LockEngine.this.lines.remove(line.key, line);
		}

		@Override
		public void reportIfDrained() {
			LockEngine.this.reportIfDrained();
		}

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
			LockEngine.this.grants.forEach((grant) -> grant.watchdog.renew());
		}

	}

}
