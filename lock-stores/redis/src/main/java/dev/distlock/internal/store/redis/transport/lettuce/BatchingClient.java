package dev.distlock.internal.store.redis.transport.lettuce;

import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.resource.ClientResources;
import io.netty.channel.Channel;
import io.netty.handler.flush.FlushConsolidationHandler;

/**
 * A client that puts the commands which are queued on its event loop into one write to
 * the socket, and so saves system calls here and in Redis. No command waits for a later
 * one.
 * <p>
 * A {@code NettyCustomizer} would need a copy of the application's resources, and a copy
 * takes over the duty to shut them down. So this client changes its own channels.
 */
final class BatchingClient extends RedisClient {

	private static final int MOST_IN_ONE_WRITE = 256;

	BatchingClient(ClientResources resources) {
		super(resources, new RedisURI());
	}

	/** Opens a connection for the commands of many threads. */
	StatefulRedisConnection<byte[], byte[]> connectToShare(RedisURI uri) {
		StatefulRedisConnection<byte[], byte[]> connection = connect(ByteArrayCodec.INSTANCE, uri);
		// A connection does not tell which of the channels is its own.
		this.channels.forEach(this::batchWrites);
		return connection;
	}

	private synchronized void batchWrites(Channel channel) {
		if (channel.pipeline().get(FlushConsolidationHandler.class) == null) {
			channel.pipeline().addLast(new FlushConsolidationHandler(MOST_IN_ONE_WRITE, true));
		}
	}

}
