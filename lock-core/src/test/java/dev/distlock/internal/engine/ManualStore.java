package dev.distlock.internal.engine;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;

import dev.distlock.internal.store.AcquireOptions;
import dev.distlock.internal.store.AcquireResult;
import dev.distlock.internal.store.Capabilities;
import dev.distlock.internal.store.HoldId;
import dev.distlock.internal.store.StoreException;

import static org.assertj.core.api.Assertions.fail;

/** Lets a test choose when and how each command is answered, to force a schedule. */
public final class ManualStore extends EngineOnlyStore {

	public final Queue<Call<AcquireResult>> acquires = new ArrayDeque<>();

	public final Queue<Call<Boolean>> renewals = new ArrayDeque<>();

	public final Queue<Call<Boolean>> releases = new ArrayDeque<>();

	public final Queue<Call<Long>> fences = new ArrayDeque<>();

	final Queue<Call<Boolean>> swaps = new ConcurrentLinkedQueue<>();

	final Queue<CompletableFuture<Boolean>> probes = new ArrayDeque<>();

	final Queue<Call<Boolean>> readies = new ArrayDeque<>();

	/** How each key was asked for, in order. */
	public final List<AcquireOptions> options = new ArrayList<>();

	public boolean together;

	Listener listener;

	@Override
	public Capabilities capabilities() {
		return Capabilities.all("The manual store");
	}

	@Override
	public CompletableFuture<AcquireResult> acquire(String key, HoldId id, Duration lease, AcquireOptions options) {
		this.options.add(options);
		return record(this.acquires, id, lease);
	}

	@Override
	public boolean takesTogether(String key, String other) {
		return this.together;
	}

	@Override
	public void ready(String key, HoldId id, Duration lease) {
		record(this.readies, id, lease);
	}

	@Override
	public CompletableFuture<Boolean> renew(String key, HoldId id, Duration lease) {
		return record(this.renewals, id, lease);
	}

	@Override
	public CompletableFuture<Boolean> release(String key, HoldId id, Duration keep) {
		return record(this.releases, id, keep);
	}

	@Override
	public CompletableFuture<Long> fence(String key, HoldId id, long least) {
		return record(this.fences, id, Duration.ZERO);
	}

	@Override
	public CompletableFuture<Boolean> swap(String key, HoldId from, HoldId to, Duration lease) {
		return record(this.swaps, to, lease);
	}

	@Override
	public CompletableFuture<Boolean> reaches(String key) {
		CompletableFuture<Boolean> probe = new CompletableFuture<>();
		this.probes.add(probe);
		return probe;
	}

	@Override
	public Runnable start(String instanceId, Listener listener) {
		this.listener = listener;
		return () -> this.listener = null;
	}

	@Override
	public void close() {
	}

	private static <T> CompletableFuture<T> record(Queue<Call<T>> calls, HoldId id, Duration time) {
		Call<T> call = new Call<>(id, time, new CompletableFuture<>());
		calls.add(call);
		return call.reply();
	}

	public record Call<T>(HoldId id, Duration time, CompletableFuture<T> reply) {

		public HoldId answer(T value) {
			this.reply.complete(value);
			return this.id;
		}

		public HoldId fail(StoreException.Kind kind) {
			this.reply.completeExceptionally(new StoreException(kind, "on purpose", null));
			return this.id;
		}

	}

}
