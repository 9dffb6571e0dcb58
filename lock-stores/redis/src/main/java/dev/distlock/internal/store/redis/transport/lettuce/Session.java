package dev.distlock.internal.store.redis.transport.lettuce;

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Semaphore;

import dev.distlock.internal.store.redis.transport.Command;
import dev.distlock.internal.store.redis.transport.Driver;
import dev.distlock.internal.store.redis.transport.Failures;
import dev.distlock.internal.store.redis.transport.TemplateWire;
import io.lettuce.core.RedisChannelHandler;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.output.CommandOutput;
import io.lettuce.core.protocol.AsyncCommand;
import io.lettuce.core.protocol.CommandArgs;
import io.lettuce.core.protocol.CommandType;
import org.jspecify.annotations.Nullable;

import org.springframework.data.redis.connection.lettuce.LettuceConnection;

/** One connection, which commands share. Once it has dropped, it stays closed. */
final class Session implements Driver.Wire {

	/** Each WAIT stalls the connection in turn. Further writes share a late WAIT. */
	private static final int MOST_EARLY_WAITS = 4;

	private final StatefulRedisConnection<byte[], byte[]> connection;

	private final boolean asking;

	private final TemplateWire template;

	private final Semaphore earlyWaits = new Semaphore(MOST_EARLY_WAITS);

	private volatile CompletableFuture<?> closing = CompletableFuture.completedFuture(true);

	private volatile long lastReplyAt = System.nanoTime();

	private volatile CompletableFuture<@Nullable String> lateWait = CompletableFuture.completedFuture(null);

	Session(StatefulRedisConnection<byte[], byte[]> connection, boolean asking, Duration timeout) {
		this.connection = connection;
		this.asking = asking;
		Lent lent = new Lent(connection, timeout);
		this.template = new TemplateWire(() -> lent);
	}

	@Override
	public CompletableFuture<@Nullable String> send(Command command) {
		if (command instanceof Command.Wait wait) {
			return share(wait);
		}
		askIfRedirected();
		AsyncCommand<byte[], byte[], @Nullable String> reply = encode(command);
		this.connection.dispatch(reply);
		return noteReply(reply);
	}

	/**
	 * Lettuce keeps the order only of what one thread sends, so both go in one call, and
	 * no other write may count on this WAIT.
	 */
	@Override
	public Driver.Sent send(Command write, Command.Wait wait) {
		if (!this.lateWait.isDone() || !this.earlyWaits.tryAcquire()) {
			return new Driver.Sent(send(write), null);
		}
		AsyncCommand<byte[], byte[], @Nullable String> reply = encode(write);
		AsyncCommand<byte[], byte[], @Nullable String> count = encode(wait);
		CompletableFuture<@Nullable String> replicas = noteReply(count)
			.whenComplete((text, failure) -> this.earlyWaits.release());
		try {
			askIfRedirected();
			this.connection.dispatch(List.of(reply, count));
		}
		catch (RuntimeException ex) {
			// Left open, the WAIT would keep its permit for ever.
			count.completeExceptionally(ex);
			throw ex;
		}
		return new Driver.Sent(noteReply(reply), replicas);
	}

	/**
	 * Sends a late WAIT, or shares the one under way. Replies come in order, so a WAIT
	 * that is still unanswered follows the write that was just answered, and covers it.
	 */
	private CompletableFuture<@Nullable String> share(Command.Wait wait) {
		CompletableFuture<@Nullable String> last = this.lateWait;
		if (!last.isDone()) {
			return last;
		}
		AsyncCommand<byte[], byte[], @Nullable String> count = encode(wait);
		// Noted before it is sent, or another thread could queue an early WAIT behind it.
		this.lateWait = count;
		try {
			this.connection.dispatch(count);
		}
		catch (RuntimeException ex) {
			// Left open, it would be shared by every later write.
			count.completeExceptionally(ex);
		}
		return noteReply(count);
	}

	CompletableFuture<@Nullable String> sendOnThisThread(Command command) {
		return noteReply(this.template.send(command));
	}

	private void askIfRedirected() {
		if (this.asking) {
			this.connection.async().asking();
		}
	}

	private static AsyncCommand<byte[], byte[], @Nullable String> encode(Command command) {
		List<String> words = command.words();
		CommandArgs<byte[], byte[]> arguments = new CommandArgs<>(ByteArrayCodec.INSTANCE);
		words.subList(1, words.size()).forEach((word) -> arguments.add(word.getBytes(StandardCharsets.UTF_8)));
		return new AsyncCommand<>(
				new io.lettuce.core.protocol.Command<>(CommandType.valueOf(words.get(0)), new Text(), arguments));
	}

	private CompletableFuture<@Nullable String> noteReply(CompletableFuture<@Nullable String> reply) {
		return reply.whenComplete((text, failure) -> {
			if (failure == null || !Failures.replyIn(failure).isEmpty()) {
				this.lastReplyAt = System.nanoTime();
			}
			if (failure != null && Failures.isFromAReplica(failure)) {
				close();
			}
		});
	}

	void closeIfSilentSince(long time) {
		if (this.lastReplyAt - time < 0) {
			close();
		}
	}

	boolean isOpen() {
		return this.connection.isOpen() && !((RedisChannelHandler<?, ?>) this.connection).isClosed();
	}

	void close() {
		// Lettuce warns of a second close.
		if (!((RedisChannelHandler<?, ?>) this.connection).isClosed()) {
			this.closing = this.connection.closeAsync();
		}
	}

	/** Returns the end of the close, if one has begun. */
	CompletableFuture<?> closing() {
		return this.closing;
	}

	/**
	 * The connection as the template sees it. Threads can share one, since it has state
	 * only in a transaction, a pipeline or a subscription, and the template begins none.
	 */
	private static final class Lent extends LettuceConnection {

		Lent(StatefulRedisConnection<byte[], byte[]> connection, Duration timeout) {
			super(connection, Lent::noDedicatedConnection, timeout.toMillis(), 0);
		}

		private static <T> CompletionStage<T> noDedicatedConnection(Class<T> type) {
			throw new UnsupportedOperationException();
		}

		/** The template calls this after each command. */
		@Override
		public void close() {
		}

	}

	/** Reads a string or a number as text. */
	private static final class Text extends CommandOutput<byte[], byte[], @Nullable String> {

		Text() {
			super(ByteArrayCodec.INSTANCE, null);
		}

		@Override
		public void set(@Nullable ByteBuffer bytes) {
			this.output = (bytes != null) ? StandardCharsets.UTF_8.decode(bytes).toString() : null;
		}

		@Override
		public void set(long number) {
			this.output = Long.toString(number);
		}

	}

}
