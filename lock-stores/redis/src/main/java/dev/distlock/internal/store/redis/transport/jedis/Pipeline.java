package dev.distlock.internal.store.redis.transport.jedis;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;

import dev.distlock.internal.store.redis.transport.Command;
import dev.distlock.internal.store.redis.transport.Driver;
import dev.distlock.internal.store.redis.transport.Failures;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.Connection;
import redis.clients.jedis.Protocol;
import redis.clients.jedis.exceptions.JedisConnectionException;
import redis.clients.jedis.exceptions.JedisDataException;
import redis.clients.jedis.util.SafeEncoder;

/**
 * A borrowed connection, for one thread. It gathers commands, and sends them in rounds. A
 * round ends with at most one WAIT, which so follows every write that asked for it.
 */
final class Pipeline implements Driver.Wire {

	final Connection connection;

	private final boolean asking;

	private List<Request> writes = new ArrayList<>();

	private @Nullable Request wait;

	Pipeline(Connection connection, boolean asking) {
		this.connection = connection;
		this.asking = asking;
	}

	@Override
	public CompletableFuture<@Nullable String> send(Command command) {
		if (command instanceof Command.Wait) {
			if (this.wait == null) {
				this.wait = new Request(command.words());
			}
			return this.wait.reply();
		}
		if (this.asking) {
			this.writes.add(new Request(List.of("ASKING")));
		}
		Request write = new Request(command.words());
		this.writes.add(write);
		return write.reply();
	}

	/** Returns once every command has been answered, also those that a reply leads to. */
	void finish() {
		while (!this.writes.isEmpty() || this.wait != null) {
			List<Request> round = this.writes;
			if (this.wait != null) {
				round.add(this.wait);
			}
			this.writes = new ArrayList<>();
			this.wait = null;
			round.forEach((request) -> attempt(request, () -> buffer(request.words())));
			round.forEach((request) -> attempt(request, () -> request.reply().complete(read())));
		}
	}

	private void buffer(List<String> words) {
		this.connection.sendCommand(Protocol.Command.valueOf(words.get(0)),
				words.subList(1, words.size()).toArray(String[]::new));
	}

	private @Nullable String read() {
		return Objects.toString(SafeEncoder.encodeObject(this.connection.getOne()), null);
	}

	private void attempt(Request request, Runnable step) {
		try {
			if (this.connection.isBroken()) {
				// Jedis could connect again, and a WAIT succeeds on a new connection.
				throw new JedisConnectionException("The connection has broken");
			}
			step.run();
		}
		catch (RuntimeException ex) {
			// Only after an error reply are commands and replies sure to be in step. A
			// connection to a demoted master is of no further use either.
			if (!(ex instanceof JedisDataException) || Failures.isFromAReplica(ex)) {
				this.connection.setBroken();
			}
			request.reply().completeExceptionally(ex);
		}
	}

	private record Request(List<String> words, CompletableFuture<@Nullable String> reply) {

		Request(List<String> words) {
			this(words, new CompletableFuture<>());
		}

	}

}
