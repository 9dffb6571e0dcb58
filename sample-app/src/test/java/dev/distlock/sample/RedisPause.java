package dev.distlock.sample;

import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.api.sync.RedisCommands;
import io.lettuce.core.codec.StringCodec;
import io.lettuce.core.output.StatusOutput;
import io.lettuce.core.protocol.CommandArgs;
import io.lettuce.core.protocol.CommandType;

/** Until it is closed, a connection hears nothing from its next write on. */
final class RedisPause implements AutoCloseable {

	private final RedisClient client;

	private final RedisCommands<String, String> commands;

	RedisPause(LocalRedis redis) {
		this.client = RedisClient.create(RedisURI.create(LocalRedis.HOST, redis.port()));
		this.commands = this.client.connect().sync();
		// A pause of all commands could not be ended early.
		send("PAUSE", "180000", "WRITE");
	}

	private void send(String... arguments) {
		this.commands.dispatch(CommandType.CLIENT, new StatusOutput<>(StringCodec.UTF8),
				new CommandArgs<>(StringCodec.UTF8).addValues(arguments));
	}

	@Override
	public void close() {
		try (this.client) {
			send("UNPAUSE");
		}
	}

}
