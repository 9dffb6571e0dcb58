package dev.distlock.internal.store.record;

import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Function;

import dev.distlock.internal.store.AcquireOptions;
import dev.distlock.internal.store.AcquireResult;
import dev.distlock.internal.store.Capabilities;
import dev.distlock.internal.store.HoldId;
import dev.distlock.internal.store.JobStore;
import dev.distlock.internal.store.LockExecutor;
import dev.distlock.internal.store.Prefixes;
import dev.distlock.internal.store.ReportStore;
import dev.distlock.internal.store.Snapshot;
import dev.distlock.internal.store.record.RecordStore.Conflict;
import dev.distlock.internal.store.record.RecordStore.LockRecord;
import dev.distlock.internal.store.record.RecordStore.Versioned;
import dev.distlock.internal.support.TimeLimits;

/**
 * Runs the lock protocol on a {@link RecordStore}. A command reads the key's record,
 * applies the rules of {@link LockState}, and writes only if the record is unchanged.
 * Nothing wakes a waiter, so each refusal says when to poll.
 */
public class RecordExecutor implements LockExecutor, ReportStore {

	private static final long SHORTEST_POLL = TimeUnit.MILLISECONDS.toMicros(1);

	private static final long SWEEP_INTERVAL = TimeUnit.SECONDS.toNanos(4);

	private final Connector connector;

	private final Capabilities capabilities;

	private final Prefixes prefixes;

	private final Limits limits;

	private final Dispatcher dispatcher;

	public RecordExecutor(Connector connector, Capabilities capabilities, Prefixes prefixes, Limits limits) {
		this.connector = connector;
		this.capabilities = capabilities;
		this.prefixes = prefixes;
		this.limits = limits;
		this.dispatcher = new Dispatcher(connector, capabilities.name(), limits.threads(), limits.commandTimeout());
	}

	@Override
	public Capabilities capabilities() {
		return this.capabilities;
	}

	@Override
	public CompletableFuture<AcquireResult> acquire(String key, HoldId id, Duration lease, AcquireOptions options) {
		return this.dispatcher.send((store) -> {
			Versioned read = options.firstTry() ? null : store.read(stored(key));
			if (read == null) {
				if (store.insert(stored(key), Entries.ofLoneHolder(id), lease)) {
					return AcquireResult.WON;
				}
				read = store.read(stored(key));
			}
			if (read == null) {
				throw new Conflict(null);
			}
			return change(store, key, read,
					(state) -> state.enter(id, lease, options.queue(), this.limits.holders()) ? AcquireResult.WON
							: new AcquireResult.Refused(state.holderName(), pollDelay(state, id), options.queue()));
		});
	}

	/**
	 * Short while the key changes hands quickly, and longer further back in the queue.
	 */
	private Duration pollDelay(LockState state, HoldId id) {
		long longest = TimeUnit.MICROSECONDS.convert(this.limits.pollDelay());
		long atFront = Math.max(SHORTEST_POLL, state.microsSinceTaken() / 8);
		return Duration.of(Math.min(longest, atFront * (state.placeOf(id) + 1)), ChronoUnit.MICROS);
	}

	@Override
	public CompletableFuture<Boolean> renew(String key, HoldId id, Duration lease) {
		return this.dispatcher.sendFirst((store) -> store.extendIfEqual(stored(key), Entries.ofLoneHolder(id), lease)
				|| change(store, key, (state) -> state.extend(id, lease)));
	}

	@Override
	public CompletableFuture<Boolean> release(String key, HoldId id, Duration keep) {
		return this.dispatcher
			.send((store) -> (keep.isZero() && store.deleteIfEqual(stored(key), Entries.ofLoneHolder(id)))
					|| change(store, key, (state) -> state.leave(id, keep)));
	}

	@Override
	public CompletableFuture<Boolean> swap(String key, HoldId from, HoldId to, Duration lease) {
		return this.dispatcher.sendFirst((store) -> change(store, key, (state) -> state.swap(from, to, lease)));
	}

	/**
	 * The number is issued first. If the hold still has the key after that, every
	 * successor gets a higher one.
	 */
	@Override
	public CompletableFuture<Long> fence(String key, HoldId id, long least) {
		return this.dispatcher.send((store) -> {
			long token = store.nextFencingToken(least);
			return change(store, key, (state) -> state.holds(id) ? token : 0L);
		});
	}

	@Override
	public CompletableFuture<Snapshot> inspect(String key) {
		return this.dispatcher.send((store) -> change(store, key, LockState::snapshot));
	}

	/** The holder learns of it at its next renewal. */
	@Override
	public CompletableFuture<Boolean> evict(String key, HoldId id) {
		return release(key, id, Duration.ZERO);
	}

	/** For a command that leaves a free key free, and so never has to insert a record. */
	private <T> T change(RecordStore store, String key, Function<LockState, T> command) {
		Versioned read = store.read(stored(key));
		return (read != null) ? change(store, key, read, command) : command.apply(LockState.free(0));
	}

	/**
	 * Expiries count from the read. However late the write comes, it is right if the
	 * record has not changed, since nobody else has been let in.
	 */
	private <T> T change(RecordStore store, String key, Versioned read, Function<LockState, T> command) {
		LockState state = new LockState(read);
		T result = command.apply(state);
		if (state.hasChanged()) {
			LockRecord next = state.toRecord();
			boolean written = (next != null) ? store.replace(stored(key), read.version(), next)
					: store.delete(stored(key), read.version());
			if (!written) {
				throw new Conflict(null);
			}
		}
		return result;
	}

	private String stored(String key) {
		return this.prefixes.prefixOf(key) + this.prefixes.restOf(key);
	}

	@Override
	public ReportStore reports() {
		return this;
	}

	@Override
	public CompletableFuture<?> post(Topic topic, String author, String text, Duration life) {
		return this.dispatcher
			.send(task((store) -> store.writeReport(this.prefixes.main() + topic.storedName(), author, text, life)));
	}

	@Override
	public CompletableFuture<List<Posting>> read(Topic topic) {
		return this.dispatcher.send((store) -> store.readReports(this.prefixes.main() + topic.storedName()));
	}

	@Override
	public JobStore jobs() {
		return new RecordJobStore(this.dispatcher, this.prefixes.main() + JobStore.TOPIC);
	}

	/**
	 * It only reads, since a server that refuses writes or holds them up is still in
	 * reach. A command also fails when a pool is merely used up, so the connector
	 * decides.
	 */
	@Override
	public CompletableFuture<Boolean> reaches(String key) {
		return this.dispatcher.sendFirst((store) -> Optional.ofNullable(store.read(stored(key))))
			.handle((read, failure) -> failure == null || !this.connector.isUnreachable());
	}

	@Override
	public CompletableFuture<Quorum> quorum() {
		return this.dispatcher.send(task(RecordStore::checkWritable))
			.handle((done, failure) -> new Quorum((failure == null) ? 1 : 0, 1));
	}

	@Override
	public Runnable start(String instanceId, Listener listener) {
		Runnable disconnect = this.connector.start();
		AtomicBoolean stopped = new AtomicBoolean();
		sweepUntil(stopped);
		return () -> {
			stopped.set(true);
			disconnect.run();
		};
	}

	/** Crashed holders and minimum holds leave records behind. */
	private void sweepUntil(AtomicBoolean stopped) {
		if (!stopped.get()) {
			this.dispatcher.send(task(RecordStore::deleteExpired))
				.whenComplete((done, failure) -> TimeLimits.after(SWEEP_INTERVAL, () -> sweepUntil(stopped)));
		}
	}

	private static Function<RecordStore, Boolean> task(Consumer<RecordStore> action) {
		return (store) -> {
			action.accept(store);
			return true;
		};
	}

	@Override
	public void close() {
		// Idle threads end by themselves.
	}

	/**
	 * The most that the executor allows itself on one store.
	 *
	 * @param threads how many commands run at once
	 * @param holders how many holders one record keeps
	 * @param pollDelay the longest pause between a waiter's tries
	 */
	public record Limits(int threads, int holders, Duration pollDelay, Duration commandTimeout) {
	}

}
