package dev.distlock.internal.engine;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.WeakHashMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Predicate;

import dev.distlock.LockLostException;
import dev.distlock.LockUnavailableException;
import dev.distlock.internal.store.Capabilities;
import dev.distlock.internal.store.HoldId;
import dev.distlock.internal.store.LockExecutor;
import dev.distlock.internal.store.Mode;
import dev.distlock.internal.store.StoreException;
import dev.distlock.internal.support.LogText;
import dev.distlock.internal.support.RateLimitedLog;
import dev.distlock.internal.support.Timer;
import org.jspecify.annotations.Nullable;

/** One instance's lines and grants, from start-up to shutdown. */
public final class LockEngine implements AutoCloseable {

	private static final String SHUT_DOWN = "The application has shut down";

	private final EngineContext services;

	private final KeyCoordinator.Host host = new Host();

	/** Null from a stop to the next use: two JVMs may be restored from one snapshot. */
	private final AtomicReference<@Nullable String> instanceId = new AtomicReference<>();

	private final AtomicLong sequence = new AtomicLong();

	private final Map<String, KeyCoordinator> lines = new ConcurrentHashMap<>();

	private final Set<Grant> grants = ConcurrentHashMap.newKeySet();

	/** Lost grants, whose callers may still be at work. Guarded by its own monitor. */
	private final Set<Grant> lost = Collections.newSetFromMap(new WeakHashMap<>());

	/** Releases on their way, of tokens that have neither a line nor a grant any more. */
	private final AtomicInteger abandoning = new AtomicInteger();

	/** Set while draining. */
	private volatile @Nullable CompletableFuture<Boolean> drained;

	private volatile boolean closed;

	private @Nullable Runnable stopStore;

	public LockEngine(LockExecutor store, Timer timer, EngineSettings settings) {
		this.services = EngineContext.of(StoreProxy.around(store), timer, settings);
	}

	/**
	 * Waits in line for a key. Cancelling the future leaves the line. It may complete on
	 * a thread that must not be blocked.
	 */
	public CompletableFuture<Hold> acquire(String key, HoldPolicy terms, Extras extras, Duration waitTime,
			Caller caller) {
		while (!this.closed) {
			Waiter waiter = lineOf(key).enter(terms, extras, waitTime, caller);
			if (waiter != null && !this.closed) {
				return waiter;
			}
			if (waiter != null) {
				// Nothing would renew a lease that was won during the shutdown.
				waiter.cancel(false);
				waiter.thenAccept(Hold::giveBackWithFollowers);
			}
		}
		return CompletableFuture.failedFuture(new LockUnavailableException(
				"Lock " + LogText.of(key) + " is unavailable. " + SHUT_DOWN, List.of(key)));
	}

	/**
	 * Whether the command for one key may take another on the same terms. It never
	 * overtakes the callers here that hold or want the other.
	 */
	public boolean canFollow(String key, HoldPolicy terms, String other) {
		return terms.mode().isExclusive() && terms.allowFirstTry() && !this.lines.containsKey(other)
				&& this.services.store().takesTogether(key, other);
	}

	private KeyCoordinator lineOf(String key) {
		return this.lines.computeIfAbsent(key, (absent) -> new KeyCoordinator(this.services, this.host, absent));
	}

	/** Takes the place of a handed-over lease's marker. It blocks. */
	public Hold resume(String key, HoldId marker, HoldPolicy terms, Caller caller) {
		capabilities().require(Capabilities.Feature.HAND_OVER);
		SentToken sent = new SentToken(key, this.host.newToken(terms.mode()), terms.lease(), false);
		long sentAt = this.services.now();
		try {
			if (this.closed) {
				throw new StoreException(StoreException.Kind.DENIED, SHUT_DOWN, null);
			}
			if (!Swap.resume(this.services, marker, sent)) {
				throw new LockLostException("Lock " + LogText.of(key)
						+ " cannot be resumed: its time has run out, it has been resumed or freed already, or the text was changed. Acquire it again",
						List.of(key));
			}
		}
		catch (StoreException ex) {
			if (ex.mayHaveRun()) {
				this.services.cleaner().restore(sent, marker);
			}
			throw new LockUnavailableException("Lock " + LogText.of(key) + " is unavailable. " + ex.getMessage(),
					List.of(key), ex);
		}
		Hold hold = this.host.adopt(sent, terms, sentAt, caller);
		hold.giveBackTo(marker);
		if (this.closed) {
			hold.lose("the application shut down");
		}
		return hold;
	}

	/**
	 * Finds out whether no key's server can be reached, and no holder here is in the way.
	 * That takes a few seconds, unless the outage is known or a server answers.
	 */
	public CompletableFuture<Boolean> isCutOffFrom(List<String> keys, Mode mode) {
		Outages outages = this.services.outages();
		return CompletableFuture.allOf(
				keys.stream().map((key) -> outages.suspect(key, this.services.now())).toArray(CompletableFuture[]::new))
			.thenApply((decided) -> !isDraining() && keys.stream().allMatch((key) -> outages.age(key) >= 0)
					&& !isInUseHere(keys, mode));
	}

	private boolean isInUseHere(List<String> keys, Mode mode) {
		List<Grant> all = new ArrayList<>(this.grants);
		synchronized (this.lost) {
			all.addAll(this.lost);
		}
		return all.stream()
			.anyMatch((grant) -> keys.contains(grant.sent().key()) && !grant.callers().isEmpty()
					&& !(mode.isReader() && grant.sent().token().mode().isReader()));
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

	public RateLimitedLog log() {
		return this.services.log();
	}

	/** Connects, and listens for wake-ups. Before this, waiters poll. */
	public synchronized void start() {
		this.drained = null;
		this.services.outages().setStopped(false);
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
		Optional.ofNullable(this.drained).ifPresent((idle) -> idle.complete(false));
	}

	private String instanceId() {
		return Objects.requireNonNull(this.instanceId
			.updateAndGet((id) -> (id != null) ? id : UUID.randomUUID().toString().replace("-", "")));
	}

	/**
	 * Begins a shutdown. Callers go on waiting, since their work is being drained, unless
	 * no caller here gets their key during one such interval.
	 */
	public void endStalledWaits(Duration interval) {
		this.services.outages().setStopped(true);
		this.lines.values().forEach(KeyCoordinator::dismissIfStalled);
		timer().schedule(interval.toNanos(), () -> endStalledWaits(interval));
	}

	/**
	 * Ends all waiting. Holders keep renewing, and a free key can still be taken.
	 * @return completes when nothing is held, or else at the stop
	 */
	public CompletableFuture<?> drain() {
		CompletableFuture<Boolean> idle = new CompletableFuture<>();
		this.drained = idle;
		this.services.outages().setStopped(true);
		this.lines.values().forEach(KeyCoordinator::dismissAll);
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
		stop();
		this.services.log().flush();
	}

	public boolean isIdle() {
		return this.lines.isEmpty() && this.grants.isEmpty();
	}

	/** Whether callers of that kind hold something, and nothing else is going on. */
	public boolean holdsOnly(Predicate<Caller> kind) {
		// In this order, since a line adds its grant or its releases before it retires.
		return this.lines.values().stream().allMatch(KeyCoordinator::isHeld) && this.abandoning.get() == 0
				&& !this.grants.isEmpty()
				&& this.grants.stream()
					.map(Grant::callers)
					.allMatch((callers) -> !callers.isEmpty() && callers.stream().allMatch(kind));
	}

	public int waiting() {
		return this.lines.values().stream().mapToInt(KeyCoordinator::size).sum();
	}

	public void forEachWait(Consumer<Wait> visitor) {
		this.lines.values().forEach((line) -> line.waits().forEach(visitor));
	}

	/** Returns a copy of the tallies of the waits that have ended. */
	public HotKeys hotKeys() {
		return this.services.hotKeys().copy(this.services.now());
	}

	public void forEachHold(Visitor visitor) {
		this.grants.forEach((grant) -> grant.callers()
			.forEach((caller) -> visitor.visit(grant.sent().key(), grant.sent().token(), caller)));
	}

	/** Declares this instance's holds on the key lost. */
	public void lose(String key, String reason) {
		this.grants.stream().filter((it) -> it.sent().key().equals(key)).forEach((it) -> it.watchdog.lose(reason));
	}

	private boolean isDraining() {
		return this.drained != null;
	}

	private void reportIfDrained() {
		CompletableFuture<Boolean> idle = this.drained;
		if (idle != null && isIdle() && this.abandoning.get() == 0) {
			idle.complete(true);
		}
	}

	/** Is shown one caller's hold on one key. */
	@FunctionalInterface
	public interface Visitor {

		void visit(String key, HoldId token, Caller caller);

	}

	private final class Host implements KeyCoordinator.Host {

		@Override
		public boolean isDraining() {
			return LockEngine.this.isDraining();
		}

		@Override
		public HoldId newToken(Mode mode) {
			return HoldId.of(settings().instanceName(), instanceId(), LockEngine.this.sequence.incrementAndGet(), mode);
		}

		@Override
		public Hold adopt(SentToken sent, HoldPolicy terms, long sentAt, Caller caller) {
			Hold hold;
			do {
				hold = lineOf(sent.key()).adopt(sent, terms, sentAt, caller);
			}
			while (hold == null);
			return hold;
		}

		@Override
		public void won(Grant grant) {
			LockEngine.this.grants.add(grant);
		}

		@Override
		public void ended(Grant grant) {
			if (!grant.watchdog.isValid()) {
				synchronized (LockEngine.this.lost) {
					LockEngine.this.lost.add(grant);
				}
			}
			LockEngine.this.grants.remove(grant);
			reportIfDrained();
		}

		@Override
		public void retired(KeyCoordinator line) {
			LockEngine.this.lines.remove(line.key, line);
		}

		@Override
		public Runnable delayDrain() {
			LockEngine.this.abandoning.incrementAndGet();
			return () -> {
				LockEngine.this.abandoning.decrementAndGet();
				reportIfDrained();
			};
		}

		@Override
		public void reportIfDrained() {
			LockEngine.this.reportIfDrained();
		}

	}

	private final class Hints implements LockExecutor.Listener {

		@Override
		public void wake(String key) {
			tell(key, KeyCoordinator::wake);
		}

		@Override
		public void next(String key) {
			tell(key, KeyCoordinator::next);
		}

		@Override
		public void granted(String key, String token, Duration lease) {
			tell(key, (line) -> line.granted(token, lease));
		}

		private void tell(String key, Consumer<KeyCoordinator> news) {
			KeyCoordinator line = LockEngine.this.lines.get(key);
			if (line != null) {
				news.accept(line);
			}
		}

		@Override
		public void moved() {
			LockEngine.this.services.outages().forget();
			LockEngine.this.grants.forEach((grant) -> grant.watchdog.renew());
		}

	}

}
