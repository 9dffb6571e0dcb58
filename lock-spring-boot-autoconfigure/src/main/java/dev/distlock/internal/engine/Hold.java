package dev.distlock.internal.engine;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import java.util.stream.Stream;

import dev.distlock.LockUnavailableException;
import dev.distlock.internal.store.Burst;
import dev.distlock.internal.store.Capabilities;
import dev.distlock.internal.store.HoldId;
import dev.distlock.internal.store.Mode;
import dev.distlock.internal.store.StoreException;
import dev.distlock.internal.support.LogText;
import dev.distlock.internal.support.Waits;
import org.jspecify.annotations.Nullable;

/** One caller's use of one key, counted so that the caller can re-enter it. */
public final class Hold {

	/** The store's word counts for this long, so that short work need not ask again. */
	private static final long RECENTLY = TimeUnit.MILLISECONDS.toNanos(100);

	/** Enough to replace a connection that a restart of the store has broken. */
	private static final Duration TO_RECONNECT = Duration.ofMillis(500);

	private final EngineContext services;

	private final Grant grant;

	private final Caller caller;

	private final AtomicInteger entries = new AtomicInteger(1);

	private final AtomicLong fencingToken;

	private final List<Hold> followers;

	/** Replaced, never changed, under this object's monitor. */
	private volatile List<Runnable> atEnd = List.of();

	Hold(EngineContext services, Grant grant, Caller caller, long fencingToken, List<Hold> followers) {
		this.services = services;
		this.grant = grant;
		this.caller = caller;
		this.fencingToken = new AtomicLong(fencingToken);
		this.followers = followers;
	}

	/** Returns the holds on the first of its {@link Extras#followers()}, if any. */
	public List<Hold> followers() {
		return this.followers;
	}

	public String key() {
		return this.grant.sent().key();
	}

	public HoldId token() {
		return this.grant.sent().token();
	}

	public Mode mode() {
		return token().mode();
	}

	public boolean isHeld() {
		return this.entries.get() > 0 && loss() == null;
	}

	/** Returns null unless the key is lost. Only an entry that is open may ask. */
	public @Nullable Loss loss() {
		return this.grant.watchdog.loss();
	}

	/** Returns false if the key is lost already, and the watcher will not be told. */
	public boolean watch(Watcher watcher) {
		return this.grant.watchdog.watch(watcher);
	}

	public void unwatch(Watcher watcher) {
		this.grant.watchdog.unwatch(watcher);
	}

	/** Declares the key lost, on evidence from outside the store. */
	public void lose(String reason) {
		this.grant.watchdog.lose(reason);
	}

	/**
	 * Adds a task that runs when the last entry ends, before the release. That can be on
	 * any thread, so the task may block only on one that it knows.
	 */
	public synchronized void atEnd(Runnable task) {
		this.atEnd = Stream.concat(this.atEnd.stream(), Stream.of(task)).toList();
	}

	/** Returns 0 until one has been fetched. */
	public long fencingToken() {
		return this.fencingToken.get();
	}

	/**
	 * Fetches a fencing token unless there is one.
	 * @param timeLeft as for {@link #secureMinimum}
	 */
	public CompletableFuture<?> fence(Duration timeLeft) {
		return (this.fencingToken.get() != 0) ? CompletableFuture.completedFuture(true)
				: prepare(() -> this.grant.fence().thenAccept((number) -> this.fencingToken.compareAndSet(0, number)),
						timeLeft, "got no fencing token");
	}

	/** Whether a crash now would free the key within its minimum hold. */
	public boolean expiresBeforeMinimum() {
		return this.grant.expiresBeforeMinimum();
	}

	/**
	 * Makes the key last to its minimum hold.
	 * @param timeLeft of the caller's wait, in which transient errors are retried;
	 * negative if it is overdue
	 */
	public CompletableFuture<?> secureMinimum(Duration timeLeft) {
		return prepare(this.grant::secureMinimum, timeLeft, "could not be extended to its minimum hold");
	}

	private CompletableFuture<?> prepare(Supplier<CompletableFuture<?>> command, Duration timeLeft, String otherwise) {
		return new Preparation(this.services, this.grant.watchdog, this::isHeld, command).start(timeLeft)
			.exceptionally((failure) -> {
				throw unavailable(otherwise, failure);
			});
	}

	private LockUnavailableException unavailable(String problem, Throwable failure) {
		return new LockUnavailableException(
				"Lock " + LogText.of(key()) + " " + problem + ". " + StoreException.from(failure).getMessage(),
				List.of(key()), failure);
	}

	/**
	 * Asks the store whether it still has the key, unless it has said so recently or is
	 * known to be out of reach. A denial becomes the {@link #loss()}. It never fails.
	 */
	public CompletableFuture<?> confirm() {
		if (this.grant.watchdog.sinceConfirmed() < RECENTLY || this.services.outages().age(key()) >= 0) {
			return CompletableFuture.completedFuture(true);
		}
		return new Preparation(this.services, this.grant.watchdog, this::isHeld,
				() -> this.grant.watchdog.confirm(Duration.ZERO))
			.start(TO_RECONNECT)
			.exceptionally((unanswered) -> false);
	}

	/** Adds an entry, unless the last one has been released. */
	public boolean reenter() {
		return this.entries.getAndUpdate((count) -> (count > 0) ? count + 1 : 0) > 0;
	}

	/**
	 * For a lease that is never renewed: makes it last that long from now. It blocks, and
	 * retries for a minute, since its caller may not come again before the lease ends.
	 */
	public void extend(Duration lease) {
		try {
			Waits
				.join(prepare(() -> this.grant.watchdog.extend(lease), Duration.ofMinutes(1), "could not be extended"));
		}
		catch (CompletionException ex) {
			throw (LockUnavailableException) Waits.unwrap(ex);
		}
	}

	/** Has the release keep others out for that long from now. */
	public void keepFor(Duration time) {
		this.grant.keepFor(time);
	}

	/**
	 * Makes an exclusive hold shared, if these are the modes of all its entries and none
	 * is exclusive. It blocks.
	 */
	public void shareAs(List<Mode> modes) {
		if (!modes.isEmpty() && modes.size() == this.entries.get() && mode().isExclusive()
				&& modes.stream().noneMatch(Mode::isExclusive)) {
			Mode mode = modes.stream().reduce((one, other) -> one.covers(other) ? one : other).orElseThrow();
			SentToken shared = new SentToken(key(), token().sharedAs(mode), this.grant.sent().lease(), false);
			this.grant.share(shared);
			if (loss() != null) {
				// The store may have either token, and the release names only one.
				atEnd(() -> this.services.cleaner().abandon(shared.inDoubt()));
			}
		}
	}

	public void checkHandOver() {
		String reason = this.services.store().capabilities().unsupported().get(Capabilities.Feature.HAND_OVER);
		if (reason != null) {
			throw new IllegalStateException(reason);
		}
	}

	/**
	 * Ends a hold that has one entry, and leaves the marker for that time. It blocks.
	 * @return the loss, or null if the key was held throughout
	 */
	public @Nullable Loss handOver(HoldId marker, Duration time) {
		this.entries.set(0);
		try {
			return this.grant.handOver(this.caller, marker, time);
		}
		catch (StoreException ex) {
			throw unavailable("could not be handed over, and is being released", ex);
		}
	}

	/** Ends entries under which no work ran, so that no minimum hold applies. */
	public static void giveBack(List<Hold> holds) {
		Burst.forEach(holds, (hold) -> hold.end(false));
	}

	/** Has a resumed hold that is given back leave the marker, and not a free key. */
	void giveBackTo(HoldId marker) {
		this.grant.marker = marker;
	}

	/** For a hold that its caller never got. */
	void giveBackWithFollowers() {
		end(false);
		giveBack(this.followers);
	}

	/**
	 * Ends one entry, and with the last one the hold.
	 * @param used whether the minimum hold applies
	 * @return the loss, or null if the key was held throughout; it never fails
	 */
	public CompletableFuture<@Nullable Loss> release(boolean used) {
		this.grant.marker = null;
		return end(used);
	}

	private CompletableFuture<@Nullable Loss> end(boolean used) {
		// Read first: once this entry is gone, another thread may release the key.
		Loss loss = loss();
		if (this.entries.decrementAndGet() > 0) {
			return CompletableFuture.completedFuture(loss);
		}
		this.atEnd.forEach(Runnable::run);
		return this.grant.leave(this.caller, used);
	}

}
