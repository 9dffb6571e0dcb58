package dev.distlock.internal.store.memory;

import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;

import dev.distlock.internal.store.Capabilities;
import dev.distlock.internal.store.HoldId;
import dev.distlock.internal.store.JobStore;
import dev.distlock.internal.store.Prefixes;
import dev.distlock.internal.store.record.Connector;
import dev.distlock.internal.store.record.PlainRecordStore;
import dev.distlock.internal.store.record.RecordExecutor;
import dev.distlock.internal.store.record.RecordStore;
import org.jspecify.annotations.Nullable;

/** Keeps locks in memory, wakes their waiters, and lets a test interfere. */
public class MemoryStore extends RecordExecutor {

	/** It has no time limit to speak of, so that a debugger's pause fails no command. */
	private static final Limits LIMITS = new Limits(1, Integer.MAX_VALUE, Duration.ofMillis(20), Duration.ofDays(1));

	private final Set<Listener> listeners = ConcurrentHashMap.newKeySet();

	private final MemoryLockStore records;

	/** In a test, it must refuse what the application's real store would. */
	public MemoryStore(Map<Capabilities.Feature, String> unsupported) {
		this(new MemoryLockStore(), new Capabilities("The in-memory store", unsupported));
	}

	private MemoryStore(MemoryLockStore records, Capabilities capabilities) {
		super(connectorOf(records), capabilities, new Prefixes("", Map.of()), LIMITS);
		this.records = records;
	}

	private static Connector connectorOf(MemoryLockStore records) {
		RecordStore store = new PlainRecordStore(records, "") {

			/** Jobs go by the time of day, which the clock of the leases may leave. */
			@Override
			public JobStore.Listing readJobs(@Nullable String id) throws Exception {
				List<JobStore.Entry> entries = super.readJobs(id).entries();
				return new JobStore.Listing(Instant.now().truncatedTo(ChronoUnit.MILLIS), entries);
			}

		};
		return (work) -> work.accept(store);
	}

	@Override
	public CompletableFuture<Boolean> release(String key, HoldId id, Duration keep) {
		return super.release(key, id, keep).whenComplete((held, failure) -> {
			if (failure == null && held) {
				this.listeners.forEach((listener) -> listener.wake(key));
			}
		});
	}

	@Override
	public CompletableFuture<Boolean> reaches(String key) {
		return CompletableFuture.completedFuture(!this.records.unavailable);
	}

	@Override
	public Runnable start(String instanceId, Listener listener) {
		Runnable stop = super.start(instanceId, listener);
		this.listeners.add(listener);
		return () -> {
			this.listeners.remove(listener);
			stop.run();
		};
	}

	/** The end of an outage takes effect at once, and not at the engine's next probe. */
	public void setUnavailable(boolean unavailable) {
		boolean outageEnds = this.records.unavailable && !unavailable;
		this.records.unavailable = unavailable;
		if (outageEnds) {
			this.listeners.forEach(Listener::moved);
		}
	}

	/**
	 * Takes a key for good.
	 * @return the action that frees the key, or null if somebody else has it
	 */
	public @Nullable Runnable occupy(String key, HoldId id) {
		boolean taken = this.records.change(escaped(key),
				(state) -> state.enter(id, Duration.ofDays(365), Duration.ZERO, 1));
		return taken ? () -> this.records.change(escaped(key), (state) -> state.leave(id, Duration.ZERO)) : null;
	}

	/** Removes the key's holders after telling them. Nobody can take it in between. */
	public void delete(String key, Runnable tellHolders) {
		synchronized (this.records) {
			tellHolders.run();
			this.records.change(escaped(key), (state) -> {
				state.holderIds().forEach((id) -> state.leave(id, Duration.ZERO));
				return true;
			});
		}
	}

	public void deleteJobs() {
		this.records.deleteAll("~" + JobStore.TOPIC);
	}

	public Set<String> heldKeys() {
		return this.records.heldKeys();
	}

}
