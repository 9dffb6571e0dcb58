package dev.distlock.internal.store.memory;

import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;

import dev.distlock.internal.store.AcquireOptions;
import dev.distlock.internal.store.AcquireResult;
import dev.distlock.internal.store.Capabilities;
import dev.distlock.internal.store.HoldId;
import dev.distlock.internal.store.LockExecutor;
import dev.distlock.internal.store.LockState;
import dev.distlock.internal.store.ReportStore;
import dev.distlock.internal.store.Snapshot;
import dev.distlock.internal.store.StoreException;
import dev.distlock.internal.support.Threads;
import org.jspecify.annotations.Nullable;

/** Keeps locks in memory, and answers on another thread, as Redis does. */
public class MemoryStore implements LockExecutor {

	private static final Duration POLL = Duration.ofMillis(20);

	private final Executor replies = Threads.pool("memory", 1);

	/** Guarded by this object's monitor, as is the counter. */
	private final Map<String, LockState> rooms = new HashMap<>();

	private final Set<Listener> listeners = ConcurrentHashMap.newKeySet();

	private final ReportStore board = new MemoryReportStore();

	private final Capabilities capabilities;

	private long fencingToken;

	private volatile boolean unavailable;

	/** In a test, it must refuse what the application's real store would. */
	public MemoryStore(Map<Capabilities.Feature, String> unsupported) {
		this.capabilities = new Capabilities("The in-memory store", unsupported);
	}

	@Override
	public Capabilities capabilities() {
		return this.capabilities;
	}

	@Override
	public CompletableFuture<AcquireResult> acquire(String key, HoldId token, Duration lease, AcquireOptions approach) {
		return send(key, (room) -> room.enter(token, lease, approach.queue()) ? AcquireResult.WON
				: new AcquireResult.Refused(room.holderName(), POLL, approach.queue()));
	}

	@Override
	public CompletableFuture<Boolean> renew(String key, HoldId token, Duration lease) {
		return send(key, (room) -> room.extend(token, lease));
	}

	@Override
	public CompletableFuture<Boolean> release(String key, HoldId token, Duration keep) {
		return send(key, (room) -> room.leave(token, keep)).whenComplete((held, failure) -> {
			if (failure == null && held) {
				this.listeners.forEach((listener) -> listener.wake(key));
			}
		});
	}

	@Override
	public CompletableFuture<Boolean> swap(String key, HoldId from, HoldId to, Duration lease) {
		return send(key, (room) -> room.swap(from, to, lease));
	}

	@Override
	public CompletableFuture<Boolean> reaches(String key) {
		return CompletableFuture.completedFuture(!this.unavailable);
	}

	@Override
	public CompletableFuture<Long> fence(String key, HoldId token, long least) {
		return send(key, (room) -> {
			this.fencingToken = Math.max(this.fencingToken + 1, least);
			return room.holds(token) ? this.fencingToken : 0L;
		});
	}

	@Override
	public Runnable start(String instanceId, Listener listener) {
		this.listeners.add(listener);
		return () -> this.listeners.remove(listener);
	}

	@Override
	public CompletableFuture<Snapshot> inspect(String key) {
		return send(key, LockState::snapshot);
	}

	@Override
	public CompletableFuture<Boolean> evict(String key, HoldId token) {
		return release(key, token, Duration.ZERO);
	}

	@Override
	public ReportStore reports() {
		return this.board;
	}

	@Override
	public CompletableFuture<Quorum> quorum() {
		return CompletableFuture.completedFuture(new Quorum(this.unavailable ? 0 : 1, 1));
	}

	@Override
	public void close() {
		// Its thread ends by itself.
	}

	/** The end of an outage takes effect at once, and not at the engine's next probe. */
	public void setUnavailable(boolean unavailable) {
		boolean back = this.unavailable && !unavailable;
		this.unavailable = unavailable;
		if (back) {
			this.listeners.forEach(Listener::moved);
		}
	}

	/**
	 * Takes a free key for good. Returns the action that frees it, or null if it is not.
	 */
	public @Nullable Runnable occupy(String key, HoldId token) {
		return with(key, (room) -> room.enter(token, Duration.ofDays(365), false))
				? () -> with(key, (room) -> room.leave(token, Duration.ZERO)) : null;
	}

	/** Removes the key's holders after telling them. Nobody can take it in between. */
	public synchronized void delete(String key, Runnable tell) {
		tell.run();
		with(key, LockState::tokens).forEach((token) -> with(key, (room) -> room.leave(token, Duration.ZERO)));
	}

	public synchronized Set<String> heldKeys() {
		Set<String> keys = new TreeSet<>(this.rooms.keySet());
		keys.removeIf((key) -> with(key, LockState::snapshot).holders().isEmpty());
		return keys;
	}

	private <T> CompletableFuture<T> send(String key, Function<LockState, T> command) {
		return CompletableFuture.supplyAsync(() -> {
			if (this.unavailable) {
				throw new StoreException(StoreException.Kind.NOT_RUN, "A test has made the locks unavailable", null);
			}
			return with(key, command);
		}, this.replies);
	}

	private synchronized <T> T with(String key, Function<LockState, T> command) {
		LockState room = this.rooms.computeIfAbsent(key, (absent) -> new LockState(Integer.MAX_VALUE, List.of()));
		room.advanceTo(TimeUnit.NANOSECONDS.toMicros(System.nanoTime()));
		T result = command.apply(room);
		if (room.entries().isEmpty()) {
			this.rooms.remove(key);
		}
		return result;
	}

}
