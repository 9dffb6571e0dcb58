package dev.distlock.internal.transaction.reactive;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;

import dev.distlock.internal.engine.Hold;
import dev.distlock.internal.lease.DefaultLease;
import dev.distlock.internal.support.TimeLimits;
import reactor.core.publisher.Mono;

import org.springframework.transaction.reactive.TransactionSynchronization;

/**
 * Keeps leases until one reactive transaction completes, and checks them at its commit.
 */
final class Keeper implements TransactionSynchronization {

	/** Completes with the status that the transaction has ended in. */
	final CompletableFuture<Integer> completed = new CompletableFuture<>();

	/** The store answers on threads that must not run the application's code. */
	private final Executor executor;

	private final Consumer<Keeper> onResume;

	/** This object's monitor guards the fields from here on. */
	private final Set<DefaultLease> leases = new LinkedHashSet<>();

	/** Completes when the transaction is next suspended. */
	private CompletableFuture<Boolean> suspension = new CompletableFuture<>();

	private boolean suspended;

	private boolean completing;

	private boolean readOnly;

	Keeper(Executor executor, Consumer<Keeper> onResume) {
		this.executor = executor;
		this.onResume = onResume;
	}

	synchronized boolean isSuspended() {
		return this.suspended;
	}

	synchronized boolean isCompleting() {
		return this.completing;
	}

	synchronized void keep(DefaultLease lease, CompletableFuture<?> workEnded) {
		if (!this.completed.isDone() && !this.leases.contains(lease) && lease.keep()) {
			this.leases.add(lease);
			// Endless work can run any number of transactions, and must not retain them.
			this.suspension
				.thenRun(() -> CompletableFuture.anyOf(workEnded, this.completed).thenRun(() -> limit(lease)));
		}
	}

	/**
	 * Spring may never report the end of a transaction that is cancelled while it is
	 * suspended, and its lease must not be renewed for ever.
	 */
	private void limit(DefaultLease lease) {
		TimeLimits.unlessDone(this.completed, lease.options().policy().lease().toNanos(),
				() -> lease.holds()
					.forEach((hold) -> hold
						.lose("its reactive transaction was suspended, and did not complete within a lease time")));
	}

	@Override
	public Mono<Void> suspend() {
		return Mono.fromRunnable(() -> setSuspended(true));
	}

	@Override
	public Mono<Void> resume() {
		return Mono.fromRunnable(() -> {
			setSuspended(false);
			this.onResume.accept(this);
		});
	}

	private synchronized void setSuspended(boolean suspended) {
		this.suspended = suspended;
		this.suspension.complete(true);
		this.suspension = new CompletableFuture<>();
	}

	@Override
	public Mono<Void> beforeCommit(boolean readOnly) {
		return Mono.defer(() -> {
			List<DefaultLease> kept;
			synchronized (this) {
				this.readOnly = readOnly;
				kept = List.copyOf(this.leases);
			}
			Stream<Hold> toConfirm = readOnly ? Stream.empty()
					: kept.stream().flatMap((lease) -> lease.holds().stream());
			return await(toConfirm.distinct().map(Hold::confirm))
				.then(Mono.fromRunnable(() -> kept.forEach(DefaultLease::ensureNotLost)));
		});
	}

	@Override
	public Mono<Void> beforeCompletion() {
		return Mono.fromRunnable(() -> {
			synchronized (this) {
				this.completing = true;
			}
		});
	}

	@Override
	public Mono<Void> afterCompletion(int status) {
		return Mono.defer(() -> await(letGo(status).stream()));
	}

	/** Returns the releases. */
	List<CompletableFuture<?>> letGo(int status) {
		return end(status).stream().<CompletableFuture<?>>map(DefaultLease::letGo).toList();
	}

	/** Returns the leases in the order in which to let them go. */
	private synchronized List<DefaultLease> end(int status) {
		List<DefaultLease> kept = new ArrayList<>(this.leases);
		this.leases.clear();
		// A key's last release decides on its minimum hold, which any success has earned.
		kept.sort(Comparator.comparing((lease) -> !lease.hasFailed()));
		this.completed.complete(status);
		if (status == STATUS_COMMITTED && !this.readOnly) {
			// An exception after this would make the caller repeat committed work.
			kept.forEach(DefaultLease::onlyLogLoss);
		}
		return kept;
	}

	private Mono<Void> await(Stream<CompletableFuture<?>> steps) {
		CompletableFuture<Void> all = CompletableFuture.allOf(steps.toArray(CompletableFuture[]::new));
		return all.isDone() ? Mono.empty()
				: Mono.fromFuture(all.thenApplyAsync(Function.identity(), this.executor), true);
	}

}
