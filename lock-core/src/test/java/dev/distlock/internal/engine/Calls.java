package dev.distlock.internal.engine;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Short forms of the engine's calls, for a caller with one key. */
final class Calls {

	private Calls() {
	}

	/** Cancelling the result ends the wait. */
	static CompletableFuture<Hold> acquire(LockEngine engine, String key, HoldPolicy policy, Duration waitTime) {
		CompletableFuture<List<Hold>> waiter = engine
			.acquireAll(new HoldRequest(List.of(key), policy, waitTime, false, false, caller(engine)));
		CompletableFuture<Hold> hold = waiter.thenApply((holds) -> holds.get(0));
		hold.whenComplete((result, failure) -> waiter.cancel(false));
		return hold;
	}

	static Caller caller(LockEngine engine) {
		return new Caller("test", false, null, Duration.ZERO, engine.timer());
	}

	static CompletableFuture<Loss> release(Hold hold) {
		return Hold.endAll(List.of(hold), (same) -> Ending.Released.COMPLETED, false).get(0);
	}

}
