package dev.distlock.internal.engine;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;

import dev.distlock.internal.engine.Ending.Released;
import dev.distlock.internal.store.Capabilities;
import dev.distlock.internal.store.HoldId;
import dev.distlock.internal.store.Mode;
import dev.distlock.internal.store.StoreException;
import dev.distlock.internal.support.Waits;
import org.jspecify.annotations.Nullable;

/** One caller's use of one key. It counts entries, so that the caller can re-enter. */
public final class Hold {

	/** The store's last answer counts for this long, so short work need not ask again. */
	private static final long RECENTLY = TimeUnit.MILLISECONDS.toNanos(100);

	/** Enough to replace a connection that a restart of the store has broken. */
	private static final Duration TO_RECONNECT = Duration.ofMillis(500);

	private final EngineContext context;

	private final Grant grant;

	private final Caller caller;

	private final AtomicInteger entries = new AtomicInteger(1);

	private final AtomicLong fencingToken;

	/** Replaced, never changed, under this object's monitor. */
	private volatile List<Runnable> atEnd = List.of();

	/** Makes the caller one of the grant's users. */
	Hold(EngineContext context, Grant grant, Caller caller, long fencingToken) {
		this.context = context;
		this.grant = grant;
		this.caller = caller;
		this.fencingToken = new AtomicLong(fencingToken);
		grant.admit(caller);
	}

	public String key() {
		return this.grant.sentId().key();
	}

	public HoldId id() {
		return this.grant.sentId().id();
	}

	public Mode mode() {
		return id().mode();
	}

	public boolean isHeld() {
		return this.entries.get() > 0 && loss() == null;
	}

	/** Returns null unless the key is lost. Only an entry that is open may ask. */
	public @Nullable Loss loss() {
		return this.grant.validity.loss();
	}

	/** Returns false if the key is lost already, and the watcher will not be told. */
	public boolean watch(Watcher watcher) {
		return this.grant.validity.watch(watcher);
	}

	public void unwatch(Watcher watcher) {
		this.grant.validity.unwatch(watcher);
	}

	/** Declares the key lost, on evidence from outside the store. */
	public void lose(String reason) {
		this.grant.validity.lose(reason);
	}

	/** Adds an entry, unless the last one has ended. */
	public boolean reenter() {
		return this.entries.getAndUpdate((count) -> (count > 0) ? count + 1 : 0) > 0;
	}

	/** Returns 0 until one has been fetched. */
	public long fencingToken() {
		return this.fencingToken.get();
	}

	/** Fetches a fencing token unless there is one, within what is left of the wait. */
	public CompletableFuture<?> fence(Duration timeLeft) {
		if (this.fencingToken.get() != 0) {
			return CompletableFuture.completedFuture(true);
		}
		return require("got no fencing token", timeLeft,
				() -> this.context.store().fence(this.grant.sentId()).thenAccept((token) -> {
					if (token == 0) {
						this.grant.validity.denied();
					}
					this.fencingToken.compareAndSet(0, token);
				}));
	}

	/** Whether a crash now would free the key within its minimum hold. */
	public boolean expiresBeforeMinimum() {
		return this.grant.expiresBeforeMinimum();
	}

	/** Makes the key last to its minimum hold, within what is left of the wait. */
	public CompletableFuture<?> secureMinimum(Duration timeLeft) {
		return require("could not be extended to its minimum hold", timeLeft, this.grant::secureMinimum);
	}

	/**
	 * For a lease that is never renewed: makes it last that long from now. It blocks, and
	 * retries for a minute, since its caller may not come again before the lease ends.
	 */
	public void extend(Duration lease) {
		Waits.result(require("could not be extended", Duration.ofMinutes(1), () -> this.grant.watchdog.extend(lease)));
	}

	/**
	 * Asks the store whether it still has the key, unless it has said so recently or is
	 * known to be out of reach. A denial becomes the {@link #loss()}. It never fails.
	 */
	public CompletableFuture<?> confirm() {
		if (this.grant.watchdog.sinceConfirmed() < RECENTLY || this.context.outages().age(key()) >= 0) {
			return CompletableFuture.completedFuture(true);
		}
		return send(TO_RECONNECT, () -> this.grant.watchdog.confirm(Duration.ZERO))
			.exceptionally((unanswered) -> false);
	}

	private CompletableFuture<?> require(String otherwise, Duration timeLeft, Supplier<CompletableFuture<?>> command) {
		return send(timeLeft, command).exceptionally((failure) -> {
			throw this.grant.unavailable(otherwise, failure);
		});
	}

	/**
	 * Repeats the command after transient errors for that time, which may be negative.
	 * Its last try gets one command timeout more. Once the hold has ended or is lost,
	 * nothing is sent.
	 */
	private CompletableFuture<Boolean> send(Duration timeLeft, Supplier<CompletableFuture<?>> command) {
		long end = this.context.now() + timeLeft.toNanos();
		CompletableFuture<Boolean> answered = this.context.retrier()
			.run(() -> isHeld() ? command.get().thenApply((answer) -> true) : CompletableFuture.completedFuture(false),
					(failure, nextTry) -> failure.kind() != StoreException.Kind.DENIED && nextTry - end < 0);
		Future<?> limit = this.context.timer()
			.schedule(timeLeft.toNanos() + this.context.commandTimeout(),
					() -> answered.completeExceptionally(this.context.noAnswer()));
		answered.handle((result, failure) -> limit.cancel(false));
		return answered;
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
			Mode strictest = modes.stream().reduce((one, other) -> one.covers(other) ? one : other).orElseThrow();
			SentId shared = this.grant.sentId().replacedBy(id().sharedAs(strictest));
			this.grant.share(shared.id());
			if (loss() != null) {
				// The store may have either id, and the release names only one.
				atEnd(() -> this.context.cleaner().abandon(List.of(shared.unanswered())));
			}
		}
	}

	public Capabilities capabilities() {
		return this.context.store().capabilities();
	}

	void resumedFrom(HoldId marker) {
		this.grant.markerToRestore = marker;
	}

	/**
	 * Adds a task that runs when the last entry ends, before the release. That can be on
	 * any thread, so the task may block only on one that it knows.
	 */
	public synchronized void atEnd(Runnable task) {
		this.atEnd = Stream.concat(this.atEnd.stream(), Stream.of(task)).toList();
	}

	/**
	 * Ends one entry of each hold, and with its last entry the hold. This is the only way
	 * for a hold to end. The releases go to the store together.
	 * @param mayBlock whether they may be sent on this thread, which will wait for them
	 * anyway
	 * @return for each hold, the loss, or null if the key was held throughout; only a
	 * hand-over can fail
	 */
	public static List<CompletableFuture<@Nullable Loss>> endAll(List<Hold> holds, Function<Hold, Ending> ending,
			boolean mayBlock) {
		List<CompletableFuture<@Nullable Loss>> losses = new ArrayList<>(holds.size());
		if (!holds.isEmpty()) {
			Cleaner.Batch batch = holds.get(0).context.cleaner().newBatch();
			try {
				holds.forEach((hold) -> losses.add(hold.end(ending.apply(hold), batch)));
			}
			finally {
				batch.send(mayBlock);
			}
		}
		return losses;
	}

	/** Ends holds that their caller never got. */
	public static void giveBack(List<Hold> holds) {
		endAll(holds, (hold) -> Released.UNUSED, false);
	}

	private CompletableFuture<@Nullable Loss> end(Ending ending, Cleaner.Batch batch) {
		if (ending != Released.UNUSED) {
			this.grant.markerToRestore = null;
		}
		// Read first: once this entry is gone, another thread may release the key.
		Loss loss = loss();
		if (this.entries.decrementAndGet() > 0) {
			return CompletableFuture.completedFuture(loss);
		}
		this.atEnd.forEach(Runnable::run);
		return this.grant.leave(this.caller, ending, batch);
	}

}
