package dev.distlock.internal.transaction.reactive;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;

import dev.distlock.internal.lease.DefaultLease;
import dev.distlock.internal.support.TimeLimits;
import dev.distlock.internal.transaction.CommitRules;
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

	/** Guarded by this object's monitor. */
	private final Set<DefaultLease> leases = new LinkedHashSet<>();

	/** Completes when the transaction is next suspended or resumed. Guarded likewise. */
	private CompletableFuture<Boolean> suspension = new CompletableFuture<>();

	private volatile boolean suspended;

	private volatile boolean completing;

	private volatile boolean readOnly;

	Keeper(Executor executor, Consumer<Keeper> onResume) {
		this.executor = executor;
		this.onResume = onResume;
	}

	boolean isSuspended() {
		return this.suspended;
	}

	boolean isCompleting() {
		return this.completing;
	}

	synchronized void keep(DefaultLease lease, CompletableFuture<?> workEnded) {
		if (!this.completed.isDone() && !this.leases.contains(lease) && lease.state().addKeeper()) {
			this.leases.add(lease);
			// Waiting on "completed" too frees this keeper when its transaction ends.
			// Otherwise endless work would retain every transaction that it has run.
			this.suspension.thenRun(
					() -> CompletableFuture.anyOf(workEnded, this.completed).thenRun(() -> loseUnlessCompleted(lease)));
		}
	}

	/**
	 * Spring may never report the end of a transaction that is cancelled while it is
	 * suspended. So after a suspension, a lease outlives its work by one lease time at
	 * most.
	 */
	private void loseUnlessCompleted(DefaultLease lease) {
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
			this.readOnly = readOnly;
			List<DefaultLease> kept = kept();
			return await(CommitRules.confirm(readOnly ? List.of() : kept))
				.then(Mono.fromRunnable(() -> kept.forEach(DefaultLease::ensureNotLost)));
		});
	}

	private synchronized List<DefaultLease> kept() {
		return List.copyOf(this.leases);
	}

	@Override
	public Mono<Void> beforeCompletion() {
		return Mono.fromRunnable(() -> this.completing = true);
	}

	@Override
	public Mono<Void> afterCompletion(int status) {
		return Mono.defer(() -> await(letGo(status)));
	}

	/** Stops keeping the leases. The result completes when their releases have. */
	CompletableFuture<?> letGo(int status) {
		return CompletableFuture
			.allOf(end(status).stream().map((lease) -> lease.letGo(false)).toArray(CompletableFuture[]::new));
	}

	/** Returns the leases in the order in which to let them go. */
	private synchronized List<DefaultLease> end(int status) {
		List<DefaultLease> kept = this.leases.stream().sorted(CommitRules.RELEASE_ORDER).toList();
		this.leases.clear();
		this.completed.complete(status);
		if (status == STATUS_COMMITTED && !this.readOnly) {
			// An exception after the commit would make the caller repeat committed work.
			kept.forEach(DefaultLease::onlyLogLoss);
		}
		return kept;
	}

	private Mono<Void> await(CompletableFuture<?> reply) {
		return reply.isDone() ? Mono.empty() : Mono.fromFuture(reply.thenRunAsync(() -> {
		}, this.executor), true);
	}

}
