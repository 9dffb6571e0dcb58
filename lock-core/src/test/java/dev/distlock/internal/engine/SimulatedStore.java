package dev.distlock.internal.engine;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;

import dev.distlock.internal.store.AcquireOptions;
import dev.distlock.internal.store.AcquireResult;
import dev.distlock.internal.store.Capabilities;
import dev.distlock.internal.store.HoldId;
import dev.distlock.internal.store.StoreException;
import dev.distlock.internal.store.StoreException.Kind;

/** One engine's view of the server. The checks see each command and each reply first. */
final class SimulatedStore extends EngineOnlyStore {

	private final Simulation simulation;

	private final SimulatedProcess process;

	private final SimulatedNetwork network;

	private final SimulatedServer server;

	private final HoldIdLedger ledger;

	private final WaitChecks waits;

	private Listener listener;

	SimulatedStore(Simulation simulation, SimulatedProcess process, SimulatedNetwork network, SimulatedServer server,
			HoldIdLedger ledger, WaitChecks waits) {
		this.simulation = simulation;
		this.process = process;
		this.network = network;
		this.server = server;
		this.ledger = ledger;
		this.waits = waits;
		server.subscribe(process.name, (message) -> network.deliver(() -> hear(message)));
	}

	private void hear(StoreMessage message) {
		if (this.listener == null) {
			return;
		}
		this.simulation.trace.add(this.process, "hears", message);
		if (message instanceof StoreMessage.Wake wake) {
			this.waits.wakeUpHeard(wake.key());
		}
		if (message instanceof StoreMessage.Granted granted) {
			this.ledger.grantHeard(granted.id(), granted.lease());
			if (!this.server.holds(granted.key(), granted.id())) {
				this.simulation.reach(ScheduleCase.STALE_GRANT_MESSAGE);
			}
		}
		message.tell(this.listener);
	}

	@Override
	public Capabilities capabilities() {
		return Capabilities.all("The simulated store");
	}

	@Override
	public CompletableFuture<AcquireResult> acquire(String key, HoldId id, Duration lease, AcquireOptions options) {
		BiConsumer<AcquireResult, StoreException> outcome = this.ledger.acquireSent(key, id, lease.toMillis(), options)
			.andThen(this.waits.acquireSent(key));
		List<HoldId> further = options.further().stream().map(AcquireOptions.Further::id).toList();
		return observed(this.network.send(() -> {
			AcquireResult result = this.server.acquire(key, id, lease.toMillis(), options);
			if (result instanceof AcquireResult.Won && this.ledger.isReleased(id)) {
				this.simulation.reach(ScheduleCase.KEY_TAKEN_AFTER_RELEASE);
			}
			return result;
		}, "acquire", key, id, lease.toMillis(), options.queue() ? "wait" : "once", further), outcome);
	}

	@Override
	public boolean takesTogether(String key, String other) {
		return !this.server.votes;
	}

	@Override
	public void ready(String key, HoldId id, Duration lease) {
		this.ledger.readySent(id, lease.toMillis());
		this.network.send(() -> this.server.key(key).ready(id, lease.toMillis()), "ready", key, id, lease.toMillis());
	}

	@Override
	public CompletableFuture<Boolean> renew(String key, HoldId id, Duration lease) {
		BiConsumer<Boolean, StoreException> outcome = this.ledger.renewalSent(id, lease.toMillis());
		return observed(this.network.send(() -> this.server.key(key).renew(id, lease.toMillis()), "renew", key, id,
				lease.toMillis()), outcome);
	}

	@Override
	public CompletableFuture<Boolean> release(String key, HoldId id, Duration keep) {
		BiConsumer<Boolean, StoreException> outcome = this.ledger.releaseSent(id, keep.toMillis());
		return observed(this.network.send(() -> this.server.key(key).release(id, keep.toMillis()), "release", key, id,
				"keep", keep.toMillis()), outcome);
	}

	@Override
	public CompletableFuture<Long> fence(String key, HoldId id, long least) {
		return this.network.send(() -> this.server.key(key).fence(id), "fence", key, id);
	}

	@Override
	public CompletableFuture<Boolean> reaches(String key) {
		return this.network.send(() -> true, "probe").exceptionally((failure) -> false);
	}

	private <T> CompletableFuture<T> observed(CompletableFuture<T> sent, BiConsumer<T, StoreException> observer) {
		CompletableFuture<T> reply = new CompletableFuture<>();
		sent.whenComplete((result, thrown) -> {
			StoreException failure = (thrown != null) ? asThisStoreReportsIt(StoreException.from(thrown)) : null;
			this.simulation.run(() -> observer.accept(result, failure));
			if (failure != null) {
				reply.completeExceptionally(failure);
			}
			else {
				reply.complete(result);
			}
		});
		return reply;
	}

	/**
	 * To Redlock, a vote with an unknown outcome is one that too few servers confirmed.
	 */
	private StoreException asThisStoreReportsIt(StoreException failure) {
		return (this.server.votes && failure.mayHaveRun())
				? new StoreException(Kind.UNCONFIRMED, "No majority answered", failure) : failure;
	}

	@Override
	public Runnable start(String instanceId, Listener listener) {
		this.listener = listener;
		return () -> this.listener = null;
	}

	@Override
	public void close() {
	}

	@Override
	public CompletableFuture<Boolean> swap(String key, HoldId from, HoldId to, Duration lease) {
		throw new UnsupportedOperationException("Swaps are not simulated, since a resume blocks its thread");
	}

}
