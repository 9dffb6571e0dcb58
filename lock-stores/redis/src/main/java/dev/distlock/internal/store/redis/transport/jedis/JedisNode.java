package dev.distlock.internal.store.redis.transport.jedis;

import java.time.Duration;
import java.util.NoSuchElementException;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.Supplier;

import dev.distlock.internal.store.redis.transport.BlockingNode;
import dev.distlock.internal.store.redis.transport.SentinelWatch;
import dev.distlock.internal.support.TimeLimits;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.Connection;
import redis.clients.jedis.JedisPubSub;
import redis.clients.jedis.util.Pool;

import org.springframework.core.NestedExceptionUtils;

/** Sends over connections that are borrowed from a pool, each for a moment. */
final class JedisNode extends BlockingNode {

	private static final long WATCH_PAUSE = TimeUnit.MILLISECONDS.toNanos(250);

	private final Supplier<Loan> loans;

	private final int timeoutMillis;

	private final boolean asking;

	/** How many connections our commands have borrowed just now. */
	private final AtomicInteger sending = new AtomicInteger();

	/** Where the last connection came from, if it was pooled. */
	private volatile @Nullable Pool<?> pool;

	private volatile @Nullable SentinelWatch sentinels;

	/** The last connection broke, or could not be opened. */
	private volatile boolean broken;

	private final ConfirmedWrites confirmed = new ConfirmedWrites(this.workers, (work) -> borrowUnlessClosed((wire) -> {
		work.accept(wire);
		return true;
	}));

	JedisNode(Supplier<Loan> loans, Duration timeout, boolean asking) {
		this.loans = loans;
		this.timeoutMillis = millis(timeout);
		this.asking = asking;
	}

	static int millis(Duration timeout) {
		return (int) Math.min(timeout.toMillis(), Integer.MAX_VALUE);
	}

	@Override
	protected <T> T borrow(Function<Wire, T> work) {
		try (Loan loan = takeLoan()) {
			Connection connection = loan.connection();
			int applicationTimeout = connection.getSoTimeout();
			connection.setSoTimeout(this.timeoutMillis);
			Pipeline wire = new Pipeline(connection, this.asking);
			this.sending.incrementAndGet();
			try {
				T result = work.apply(wire);
				wire.finish();
				return result;
			}
			catch (RuntimeException | Error ex) {
				// Replies may be unread, which the application would take for its own.
				connection.setBroken();
				throw ex;
			}
			finally {
				this.sending.decrementAndGet();
				this.broken = connection.isBroken();
				if (!connection.isBroken()) {
					connection.setSoTimeout(applicationTimeout);
				}
			}
		}
	}

	@Override
	public <T> CompletableFuture<T> lendToConfirm(BooleanSupplier wanted, Function<Wire, CompletableFuture<T>> work) {
		return this.confirmed.add((wire) -> wanted.getAsBoolean() ? work.apply(wire) : new CompletableFuture<T>());
	}

	private Loan takeLoan() {
		try {
			Loan loan = this.loans.get();
			this.pool = loan.pool();
			return loan;
		}
		catch (RuntimeException ex) {
			this.broken = !(NestedExceptionUtils.getMostSpecificCause(ex) instanceof NoSuchElementException);
			throw ex;
		}
	}

	/**
	 * A time-out may only mean that the application has used up the pool. A broken
	 * connection shows an outage, unless the pool has been full of other users since.
	 */
	@Override
	public boolean mayBeUp(String key, boolean replied) {
		Pool<?> last = this.pool;
		return replied || !this.broken || (last != null && this.sending.get() == 0
				&& last.getNumActive() + last.getNumIdle() == last.getMaxTotal());
	}

	/**
	 * Starts to watch for a new master, and blocks until a Sentinel has answered. The
	 * watch serves only the count of replicas.
	 */
	void follow(SentinelWatch watch, Runnable moved) {
		this.sentinels = watch;
		watch.start(() -> {
		});
		watchMaster(null, moved);
		watch.awaitFirstAnswer();
	}

	@Override
	public @Nullable SentinelWatch sentinels() {
		return this.sentinels;
	}

	@Override
	public void close() {
		super.close();
		this.confirmed.close();
		Optional.ofNullable(this.sentinels).ifPresent(SentinelWatch::close);
	}

	/**
	 * Jedis follows the Sentinels by itself, and can do so seconds after one of them
	 * names the new master. Holders must check their keys where commands really go, so
	 * this polls the address of a pooled connection.
	 */
	private void watchMaster(@Nullable String last, Runnable moved) {
		if (!this.workers.isShutdown()) {
			lend(() -> true, (wire) -> CompletableFuture.completedFuture(((Pipeline) wire).connection.toString()))
				.whenComplete((master, failure) -> {
					TimeLimits.after(WATCH_PAUSE, () -> watchMaster((master != null) ? master : last, moved));
					if (last != null && master != null && !master.equals(last)) {
						moved.run();
					}
				});
		}
	}

	@Override
	public void listen(Subscription subscription) {
		Loan loan = takeLoan();
		Connection connection = loan.connection();
		try {
			subscription.ended().thenRun(connection::disconnect);
			new JedisPubSub() {

				@Override
				public void onSubscribe(String channel, int count) {
					// If the subscription was ended before it began, Jedis has connected
					// again, and must be disconnected once more.
					subscription.ended().thenRun(connection::disconnect);
					if (count == subscription.channels().size()) {
						subscription.onSubscribed().run();
					}
				}

				@Override
				public void onMessage(String channel, String message) {
					subscription.onMessage().accept(channel, message);
				}

			}.proceed(connection, subscription.channels().toArray(String[]::new));
		}
		finally {
			// Its replies may be out of step, so the pool must not lend it again.
			connection.setBroken();
			loan.close();
		}
	}

	/** A connection, its pool if it has one, and how to give it back. */
	record Loan(Connection connection, @Nullable Pool<?> pool, Runnable giveBack) implements AutoCloseable {

		@Override
		public void close() {
			this.giveBack.run();
		}

	}

}
