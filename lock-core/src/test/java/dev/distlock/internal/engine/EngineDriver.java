package dev.distlock.internal.engine;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.Stream;

import dev.distlock.LockBusyException;
import dev.distlock.LockUnavailableException;
import dev.distlock.internal.store.HoldId;
import dev.distlock.internal.store.LockExecutor;
import dev.distlock.internal.support.Timer;
import dev.distlock.internal.support.Waits;

/** Every call that a random schedule makes to the engine. Times are in milliseconds. */
final class EngineDriver {

	private final LockEngine engine;

	private final Timer timer;

	EngineDriver(String name, LockExecutor store, Timer timer, int commandTimeout, int localHandOff) {
		this.timer = timer;
		this.engine = new LockEngine(store, timer,
				new EngineSettings(name, Duration.ofMillis(commandTimeout), Duration.ofMillis(localHandOff)));
		this.engine.start();
	}

	/**
	 * Asks for the request's key, and for those of its followers that can come with it.
	 * @param granted is given the key's hold, and then those of the followers that came
	 * @return the task that cancels the wait
	 */
	Runnable acquire(CallRequest request, Consumer<List<Held>> granted, Consumer<Failure> failed) {
		HoldPolicy policy = new HoldPolicy(Duration.ofMillis(request.lease()), Duration.ofMillis(request.minHold()),
				(request.maxHold() > 0) ? Duration.ofMillis(request.maxHold()) : null, request.mode());
		List<String> keys = Stream.concat(Stream.of(request.key()), request.followers().stream()).toList();
		CompletableFuture<List<Hold>> wait = this.engine
			.acquireAll(new HoldRequest(keys, policy, Duration.ofMillis(request.waitTime()), request.fenced(), false,
					new Caller("test", false, null, Duration.ZERO, this.timer)));
		wait.whenComplete((holds, failure) -> {
			if (failure == null) {
				granted.accept(holds.stream().map(Held::new).toList());
			}
			else {
				failed.accept(Failure.of(Waits.unwrap(failure)));
			}
		});
		return () -> wait.cancel(false);
	}

	/** Ends holds under which no work ran. */
	void giveBack(List<Held> holds) {
		Hold.giveBack(holds.stream().map(Held::hold).toList());
	}

	/** Yields whether every key was held throughout. */
	CompletableFuture<Boolean> release(List<Held> holds) {
		return Hold.endAll(holds.stream().map(Held::hold).toList(), (hold) -> Ending.Released.COMPLETED, false)
			.stream()
			.map((ended) -> ended.thenApply((loss) -> loss == null))
			.reduce((one, other) -> one.thenCombine(other, Boolean::logicalAnd))
			.orElseThrow();
	}

	CompletableFuture<?> drain() {
		return this.engine.drain();
	}

	void close() {
		this.engine.close();
	}

	boolean isIdle() {
		return this.engine.isIdle() && this.engine.waiting() == 0;
	}

	/** One caller's hold on one key. */
	record Held(Hold hold) {

		String key() {
			return this.hold.key();
		}

		HoldId id() {
			return this.hold.id();
		}

		boolean isHeld() {
			return this.hold.isHeld();
		}

		void onLoss(Runnable listener) {
			if (!this.hold.watch(listener::run)) {
				listener.run();
			}
		}

		/** Does what a lease does before its work starts. */
		CompletableFuture<?> prepare(boolean fenced) {
			Duration timeLeft = Duration.ofMillis(300);
			CompletableFuture<?> done = CompletableFuture.completedFuture(true);
			return CompletableFuture.allOf(fenced ? this.hold.fence(timeLeft) : done,
					this.hold.expiresBeforeMinimum() ? this.hold.secureMinimum(timeLeft) : done);
		}

		long fencingToken() {
			return this.hold.fencingToken();
		}

		/** Asks the store, as before a commit. */
		CompletableFuture<?> confirm() {
			return this.hold.confirm();
		}

	}

	/** How a wait ends with no key. */
	enum Failure {

		BUSY, UNAVAILABLE, CANCELLED, UNEXPECTED;

		static Failure of(Throwable failure) {
			if (failure instanceof LockBusyException) {
				return BUSY;
			}
			if (failure instanceof LockUnavailableException) {
				return UNAVAILABLE;
			}
			return (failure instanceof CancellationException) ? CANCELLED : UNEXPECTED;
		}

	}

}
