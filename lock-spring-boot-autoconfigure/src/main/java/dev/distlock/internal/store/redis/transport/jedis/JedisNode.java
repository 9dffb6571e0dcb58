package dev.distlock.internal.store.redis.transport.jedis;

import java.time.Duration;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.function.Supplier;

import dev.distlock.internal.store.redis.transport.BlockingNode;
import dev.distlock.internal.store.redis.transport.Command;
import dev.distlock.internal.store.redis.transport.Driver.Sent;
import dev.distlock.internal.store.redis.transport.Driver.Wire;
import dev.distlock.internal.store.redis.transport.Failures;
import dev.distlock.internal.store.redis.transport.SentinelWatch;
import dev.distlock.internal.support.TimeLimits;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Subscription;
import redis.clients.jedis.Connection;
import redis.clients.jedis.JedisPubSub;
import redis.clients.jedis.Protocol;
import redis.clients.jedis.exceptions.JedisConnectionException;
import redis.clients.jedis.exceptions.JedisDataException;
import redis.clients.jedis.util.Pool;
import redis.clients.jedis.util.SafeEncoder;

import org.springframework.core.NestedExceptionUtils;

/** Sends over connections that are borrowed from a pool, one for each command. */
final class JedisNode extends BlockingNode {

	private static final long WATCH_PAUSE = TimeUnit.MILLISECONDS.toNanos(250);

	private final Supplier<Loan> loans;

	private final int timeoutMillis;

	private final boolean asking;

	/** The commands of ours that have a connection. */
	private final AtomicInteger sending = new AtomicInteger();

	/** Where the last connection came from, if it was pooled. */
	private volatile @Nullable Pool<?> pool;

	private volatile @Nullable SentinelWatch sentinels;

	/** The last connection broke, or could not be opened. */
	private volatile boolean broken;

	/** The last WAIT found too few replicas. */
	private volatile boolean lagging;

	/** So did the last one that waited for the whole time. */
	private volatile boolean stalled;

	/** While they are stalled, further WAITs would use up the application's pool. */
	private final Semaphore oneWait = new Semaphore(1);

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
			int theirs = connection.getSoTimeout();
			connection.setSoTimeout(this.timeoutMillis);
			Borrowed wire = new Borrowed(connection);
			this.sending.incrementAndGet();
			try {
				return work.apply(wire);
			}
			finally {
				wire.catchUp();
				this.sending.decrementAndGet();
				this.broken = connection.isBroken();
				if (!connection.isBroken()) {
					connection.setSoTimeout(theirs);
				}
			}
		}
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

	/** While others have the whole pool, a connection that broke is old news. */
	@Override
	public boolean mayBeStarved() {
		Pool<?> last = this.pool;
		return !this.broken || (last != null && this.sending.get() == 0
				&& last.getNumActive() + last.getNumIdle() == last.getMaxTotal());
	}

	/** The Sentinels are asked only what they say about the master. Blocks. */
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
		Optional.ofNullable(this.sentinels).ifPresent(SentinelWatch::close);
	}

	/**
	 * Jedis follows the Sentinels itself, and shows it only in where its pool connects.
	 */
	private void watchMaster(@Nullable String last, Runnable moved) {
		if (!isClosed()) {
			lend(() -> true, (wire) -> CompletableFuture.completedFuture(((Borrowed) wire).connection.toString()))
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
					// Jedis connects again if it was disconnected before it could
					// subscribe.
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

	private final class Borrowed implements Wire {

		private final Connection connection;

		/** A WAIT whose reply is the next on the connection. */
		private Command.@Nullable Wait unread;

		Borrowed(Connection connection) {
			this.connection = connection;
		}

		@Override
		public CompletableFuture<@Nullable String> send(Command command) {
			return (command instanceof Command.Wait wait) ? waitInFull(wait) : ask(command, null);
		}

		private CompletableFuture<@Nullable String> waitInFull(Command.Wait wait) {
			boolean alone = JedisNode.this.oneWait.tryAcquire();
			if (JedisNode.this.stalled && !alone) {
				return CompletableFuture.completedFuture("0");
			}
			return counted(wait, ask(wait, null)).whenComplete((replicas, failure) -> {
				JedisNode.this.stalled = !wait.isMetBy(replicas);
				if (alone) {
					JedisNode.this.oneWait.release();
				}
			});
		}

		@Override
		public Sent send(Command write, Command.Wait wait) {
			return JedisNode.this.lagging ? new Sent(send(write), null)
					: new Sent(ask(write, wait), () -> readWait(wait));
		}

		private CompletableFuture<@Nullable String> ask(Command command, Command.@Nullable Wait behind) {
			catchUp();
			return attempt(() -> {
				if (JedisNode.this.asking) {
					this.connection.executeCommand(Protocol.Command.ASKING);
				}
				buffer(command);
				if (behind != null) {
					buffer(behind);
					this.unread = behind;
				}
				return this.connection.getOne();
			});
		}

		private void buffer(Command command) {
			List<String> words = command.words();
			this.connection.sendCommand(Protocol.Command.valueOf(words.get(0)),
					words.subList(1, words.size()).toArray(String[]::new));
		}

		/**
		 * Reads a reply that nobody needed, which the next command would take for its
		 * own.
		 */
		void catchUp() {
			if (this.unread != null) {
				readWait(this.unread);
			}
		}

		private CompletableFuture<@Nullable String> readWait(Command.Wait wait) {
			this.unread = null;
			return counted(wait, attempt(this.connection::getOne));
		}

		private CompletableFuture<@Nullable String> counted(Command.Wait wait,
				CompletableFuture<@Nullable String> count) {
			return count.whenComplete((replicas, failure) -> JedisNode.this.lagging = !wait.isMetBy(replicas));
		}

		private CompletableFuture<@Nullable String> attempt(Supplier<@Nullable Object> call) {
			if (this.connection.isBroken()) {
				// Jedis could connect again, and a WAIT succeeds on a new connection.
				return CompletableFuture.failedFuture(new JedisConnectionException("The connection has broken"));
			}
			try {
				return CompletableFuture.completedFuture(Objects.toString(SafeEncoder.encodeObject(call.get()), null));
			}
			catch (RuntimeException ex) {
				// Only after an error reply is it sure to be in step.
				if (!(ex instanceof JedisDataException) || Failures.isFromAReplica(ex)) {
					this.connection.setBroken();
				}
				return CompletableFuture.failedFuture(ex);
			}
		}

	}

}
