package dev.distlock.internal.store.record;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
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
import dev.distlock.internal.support.TimeLimits;
import dev.distlock.spi.LockStore.Versioned;
import org.jspecify.annotations.Nullable;

/**
 * Runs the lock protocol on a {@link RecordStore}. A command is a {@link Change} to the
 * key's record. A wake-up may never come, so each refusal says when to poll.
 */
public class RecordExecutor implements LockExecutor, ReportStore {

	/** While a key changes hands quickly, polls are faster than messages, and cheaper. */
	private static final Duration WORTH_A_WAKE_UP = Duration.ofMillis(25);

	private static final long BETWEEN_SWEEPS = TimeUnit.SECONDS.toNanos(4);

	private static final long BETWEEN_SWEEP_STEPS = TimeUnit.MILLISECONDS.toNanos(50);

	private final Connector connector;

	private final Capabilities capabilities;

	private final Prefixes prefixes;

	private final Limits limits;

	private final Dispatcher dispatcher;

	/** Null before the start. */
	private volatile @Nullable Subscription wakeUps;

	/** A step may outlast its time limit, and the next must not take another thread. */
	private volatile boolean sweeping;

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
		Change<AcquireResult> enter = change(key, (state) -> enter(state, id, lease, options));
		return this.dispatcher.send((store) -> {
			Versioned read = options.firstTry() ? null : store.locks().read(enter.key());
			if (read == null) {
				if (store.locks().insert(enter.key(), Entries.ofLoneHolder(id), micros(lease))) {
					return AcquireResult.WON;
				}
				read = store.locks().read(enter.key());
			}
			if (read == null) {
				throw new Conflict(null);
			}
			return enter.applyTo(store, read);
		}, options.firstTry() ? null : enter);
	}

	private AcquireResult enter(LockState state, HoldId id, Duration lease, AcquireOptions options) {
		Polling polling = new Polling(this.limits.pollDelay(), options.awaitedKeys());
		if (state.enter(id, lease, options.queue() ? polling.placeKept() : Duration.ZERO, this.limits.holders())) {
			return AcquireResult.WON;
		}
		Duration pause = polling.pause(state, id);
		Subscription subscription = this.wakeUps;
		if (options.queue() && pause.compareTo(WORTH_A_WAKE_UP) >= 0 && subscription != null) {
			subscription.keepUp();
		}
		return new AcquireResult.Refused(state.holderName(), pause, options.queue());
	}

	@Override
	public CompletableFuture<Boolean> renew(String key, HoldId id, Duration lease) {
		Change<Boolean> extend = change(key, (state) -> state.extend(id, lease));
		return this.dispatcher
			.sendFirst((store) -> store.locks().extendIfEqual(extend.key(), Entries.ofLoneHolder(id), micros(lease))
					|| extend.applyTo(store), extend);
	}

	/** Never batched, since a second run would answer that the id held nothing. */
	@Override
	public CompletableFuture<Boolean> release(String key, HoldId id, Duration keep) {
		Change<Boolean> leave = change(key, (state) -> state.leave(id, keep));
		return this.dispatcher.sendInTurn(leave.key(),
				(store) -> (keep.isZero() && store.locks().deleteIfEqual(leave.key(), Entries.ofLoneHolder(id)))
						|| leave.applyTo(store));
	}

	@Override
	public CompletableFuture<Boolean> swap(String key, HoldId from, HoldId to, Duration lease) {
		return this.dispatcher.sendFirst(change(key, (state) -> state.swap(from, to, lease))::applyTo, null);
	}

	/**
	 * The number is issued first. If the hold still has the key after that, every
	 * successor gets a higher one.
	 */
	@Override
	public CompletableFuture<Long> fence(String key, HoldId id, long least) {
		return this.dispatcher.sendInTurn(List.of("fencing tokens of", key), (store) -> {
			long token = store.nextFencingToken(stored(key), least);
			return change(key, (state) -> state.holds(id) ? token : 0L).applyTo(store);
		});
	}

	@Override
	public CompletableFuture<Snapshot> inspect(String key) {
		return this.dispatcher.send(change(key, LockState::snapshot)::applyTo);
	}

	/** The holder learns of it at its next renewal. */
	@Override
	public CompletableFuture<Boolean> evict(String key, HoldId id) {
		return release(key, id, Duration.ZERO);
	}

	private <T> Change<T> change(String key, Function<LockState, T> rule) {
		return new Change<>(stored(key), rule);
	}

	private String stored(String key) {
		return this.prefixes.prefixOf(key) + escaped(this.prefixes.restOf(key));
	}

	/** Keeps a lock's key apart from those of {@link PlainRecordStore}'s records. */
	protected String escaped(String key) {
		return key.startsWith("~") ? "~" + key : key;
	}

	@Override
	public ReportStore reports() {
		return this;
	}

	@Override
	public CompletableFuture<?> post(Topic topic, String author, String text, Duration life) {
		return this.dispatcher.send((store) -> {
			store.writeReport(topic.storedName(), author, text, life);
			return true;
		});
	}

	@Override
	public CompletableFuture<List<Posting>> read(Topic topic) {
		return this.dispatcher.send((store) -> store.readReports(topic.storedName()));
	}

	@Override
	public JobStore jobs() {
		return new RecordJobStore(this.dispatcher);
	}

	/**
	 * It only reads, since a server that refuses writes or holds them up is still in
	 * reach. A command also fails when a pool is merely used up, so the connector
	 * decides.
	 */
	@Override
	public CompletableFuture<Boolean> reaches(String key) {
		return this.dispatcher.sendFirst((store) -> Optional.ofNullable(store.locks().read(stored(key))), null)
			.handle((read, failure) -> failure == null || !this.connector.isUnreachable());
	}

	@Override
	public CompletableFuture<Quorum> quorum() {
		return this.dispatcher.send((store) -> {
			store.checkWritable();
			return true;
		}).handle((done, failure) -> new Quorum((failure == null) ? 1 : 0, 1));
	}

	@Override
	public Runnable start(String instanceId, Listener listener) {
		Runnable disconnect = this.connector.start();
		Subscription subscription = new Subscription(this.connector, instanceId, (stored) -> wake(stored, listener));
		this.wakeUps = subscription;
		AtomicBoolean stopped = new AtomicBoolean();
		sweepUntil(stopped, null);
		return () -> {
			stopped.set(true);
			subscription.close();
			disconnect.run();
		};
	}

	private void wake(String stored, Listener listener) {
		this.prefixes.forEachSplitOf(stored, (namespace, rest) -> listener.wake(namespace + rest));
	}

	/** Crashed holders and minimum holds leave records behind. */
	private void sweepUntil(AtomicBoolean stopped, @Nullable String from) {
		if (stopped.get()) {
			return;
		}
		if (this.sweeping) {
			TimeLimits.after(BETWEEN_SWEEPS, () -> sweepUntil(stopped, from));
			return;
		}
		this.dispatcher.send((store) -> sweep(store, from)).whenComplete((rest, failure) -> {
			String next = (failure == null) ? rest.orElse(null) : from;
			long pause = (failure == null && next != null) ? BETWEEN_SWEEP_STEPS : BETWEEN_SWEEPS;
			TimeLimits.after(pause, () -> sweepUntil(stopped, next));
		});
	}

	private Optional<String> sweep(RecordStore store, @Nullable String from) throws Exception {
		this.sweeping = true;
		try {
			if (this.connector.isUnreachable()) {
				// A step may succeed without asking the server, and so seem to end the
				// outage.
				store.locks().read(stored("probe"));
			}
			return Optional.ofNullable(store.deleteExpired(from));
		}
		finally {
			this.sweeping = false;
		}
	}

	private static long micros(Duration time) {
		return TimeUnit.MICROSECONDS.convert(time);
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
	 * @param pollDelay the longest pause between a waiter's tries, while few keys are
	 * awaited
	 */
	public record Limits(int threads, int holders, Duration pollDelay, Duration commandTimeout) {
	}

}
