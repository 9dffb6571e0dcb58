package dev.distlock.internal.store.redis.transport;

import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import java.util.function.BiFunction;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;

import dev.distlock.internal.store.StoreException;
import dev.distlock.internal.store.StoreException.Kind;
import dev.distlock.internal.store.redis.transport.Driver.Node;
import dev.distlock.internal.store.redis.transport.Driver.Sent;
import dev.distlock.internal.store.redis.transport.Driver.Wire;
import dev.distlock.internal.support.TimeLimits;
import org.jspecify.annotations.Nullable;

/**
 * Sends one command within its time limit. It follows redirections, sends a script's
 * source after NOSCRIPT, and has the replicas confirm a reply that grants something.
 * <p>
 * WAIT confirms only its own connection's writes, and blocks that connection. A brief
 * <em>early</em> WAIT goes right behind the write, which saves a round trip. A
 * <em>late</em> one follows a granting reply if there was no early one, or if that found
 * too few replicas.
 */
final class Exchange {

	private static final int MAX_HOPS = 5;

	private final CompletableFuture<@Nullable String> result = new CompletableFuture<>();

	private final long began = System.nanoTime();

	private final Limits limits;

	private final String key;

	private final Command command;

	private final Predicate<String> grants;

	private final BiFunction<Driver, Node, Replicas> replicas;

	private volatile @Nullable Node node;

	/** The master has answered, and only its replicas have yet to. */
	private volatile boolean confirming;

	/**
	 * Whether the command may have run. This object's monitor guards it and
	 * {@code ended}.
	 */
	private boolean written;

	private boolean ended;

	/** A reply that {@code grants} something counts only once the replicas confirm it. */
	Exchange(Limits limits, String key, Command command, Predicate<String> grants,
			BiFunction<Driver, Node, Replicas> replicas) {
		this.limits = limits;
		this.key = key;
		this.command = command;
		this.grants = grants;
		this.replicas = replicas;
	}

	CompletableFuture<@Nullable String> start(CompletableFuture<Driver> opening, boolean mayBlock) {
		// A driver that opens later calls back on its own thread, which must not block.
		boolean onThisThread = mayBlock && opening.isDone();
		opening.thenAccept((driver) -> sendTo(driver.nodeFor(this.key), driver, onThisThread, 1))
			.exceptionally((failure) -> {
				fail(failure);
				return null;
			});
		return TimeLimits.unlessDone(this.result, timeLeft(), this::timeOut);
	}

	/**
	 * The time can run out though the master has answered, behind another command's WAIT.
	 */
	private void timeOut() {
		fail(this.confirming ? unconfirmed("Its replicas did not confirm it within distributed-lock.command-timeout")
				: new TimeoutException());
	}

	private void sendTo(Node target, Driver driver, boolean mayBlock, int hop) {
		this.node = target;
		CompletableFuture<@Nullable String> sent = sendTo(target, this.replicas.apply(driver, target), mayBlock);
		sent.whenComplete((reply, failure) -> {
			target.silent = failure != null && Failures.replyIn(failure).isEmpty();
			if (failure == null) {
				this.result.complete(reply);
				return;
			}
			Node next = driver.after(failure, target, this.key);
			if (next != null && hop < MAX_HOPS && classify(failure).kind() == Kind.NOT_RUN && markWritten(false)) {
				sendTo(next, driver, false, hop + 1);
			}
			else {
				fail(failure);
			}
		});
	}

	private CompletableFuture<@Nullable String> sendTo(Node target, Replicas replicas, boolean mayBlock) {
		// Read before the connection is chosen, or a new master's count could be applied
		// to the old master.
		Acks known = replicas.acks();
		if (known == null && mayGrant()) {
			return replicas.count().thenCompose((counted) -> sendTo(target, replicas, false));
		}
		Acks acks = Objects.requireNonNullElse(known, Acks.NONE);
		BooleanSupplier wanted = () -> !this.result.isDone();
		if (acks.required() > 0 && mayGrant()) {
			return target.lendToConfirm(wanted, (wire) -> run(target, wire, acks));
		}
		Wire direct = mayBlock ? target.blocking() : null;
		return (direct != null) ? run(target, direct, acks) : target.lend(wanted, (wire) -> run(target, wire, acks));
	}

	private CompletableFuture<@Nullable String> run(Node target, Wire wire, Acks acks) {
		return write(target, wire, this.command, acks)
			.exceptionallyCompose((failure) -> (this.command instanceof Command.Eval eval
					&& Failures.replyIn(failure).startsWith("NOSCRIPT"))
							? write(target, wire, new Command.Eval(eval.script(), eval.keys(), eval.arguments(), true),
									acks)
							: CompletableFuture.failedFuture(failure));
	}

	/** Each write is confirmed on its own, so no retry can use an earlier one's WAIT. */
	private CompletableFuture<@Nullable String> write(Node target, Wire wire, Command next, Acks acks) {
		// The alarm may be late. Sent now, the command would only need cleaning up.
		if (timeLeft() <= 0 || !markWritten(true)) {
			return this.result;
		}
		if (acks.required() == 0) {
			return wire.send(next);
		}
		Command.Wait early = this.limits.earlyWait(acks.required());
		// While replicas lag, an early WAIT would stall even a refusal's connection.
		Sent sent = (mayGrant() && !acks.missing() && !target.lagging) ? wire.send(next, early)
				: new Sent(wire.send(next), null);
		CompletableFuture<@Nullable String> earlyCount = (sent.replicas() != null)
				? noteLag(target, early, sent.replicas()) : null;
		return sent.reply().thenCompose((reply) -> {
			if (reply != null && this.grants.test(reply)) {
				return confirm(target, wire, earlyCount, acks).thenApply((done) -> reply);
			}
			if (earlyCount != null) {
				// Answer now: a borrowed connection is given back only after the WAIT.
				this.result.complete(reply);
			}
			return sent.reply();
		});
	}

	/**
	 * Guesses before the reply whether the command can grant anything. The real reply
	 * decides what must be confirmed.
	 */
	private boolean mayGrant() {
		return this.grants.test("yes");
	}

	private CompletableFuture<Boolean> confirm(Node target, Wire wire,
			@Nullable CompletableFuture<@Nullable String> earlyCount, Acks acks) {
		this.confirming = true;
		int required = acks.required();
		if (acks.missing()) {
			throw unconfirmed(String.valueOf(acks.warning()));
		}
		Command.Wait early = this.limits.earlyWait(required);
		Command.Wait late = this.limits.waitAfter(required, (earlyCount != null) ? early.timeout() : Duration.ZERO);
		CompletableFuture<@Nullable String> counted = (earlyCount == null) ? noteLag(target, late, wire.send(late))
				: earlyCount.thenCompose(
						(replicas) -> early.isMetBy(replicas) ? earlyCount : noteLag(target, late, wire.send(late)));
		return counted.handle((replicas, failure) -> {
			if (failure != null) {
				throw Failures.afterAWrite(failure);
			}
			if (!early.isMetBy(replicas)) {
				throw unconfirmed("Only " + replicas + " of the " + required + " replicas confirmed it within "
						+ this.limits.ackTimeout().toMillis() + " ms");
			}
			return true;
		});
	}

	private static CompletableFuture<@Nullable String> noteLag(Node target, Command.Wait wait,
			CompletableFuture<@Nullable String> count) {
		return count.whenComplete((replicas, failure) -> target.lagging = !wait.isMetBy(replicas));
	}

	private static StoreException unconfirmed(String reason) {
		return new StoreException(Kind.UNCONFIRMED,
				reason + ". distributed-lock.replicas.acks and replicas.timeout say how many to wait for, and how long",
				null);
	}

	/**
	 * Returns false once the caller has been told what became of the command. Nothing may
	 * be sent after that.
	 */
	private synchronized boolean markWritten(boolean written) {
		if (!this.ended) {
			this.written = written;
		}
		return !this.ended;
	}

	private synchronized StoreException classify(Throwable failure) {
		return Failures.classify(failure, this.written);
	}

	private void fail(Throwable failure) {
		synchronized (this) {
			if (this.ended) {
				return;
			}
			this.ended = true;
		}
		Node last = this.node;
		if (last != null && timeLeft() <= 0) {
			last.silent = true;
			last.timedOut(this.began);
		}
		this.result.completeExceptionally(classify(failure));
	}

	private long timeLeft() {
		return this.limits.commandTimeout().toNanos() - (System.nanoTime() - this.began);
	}

}
