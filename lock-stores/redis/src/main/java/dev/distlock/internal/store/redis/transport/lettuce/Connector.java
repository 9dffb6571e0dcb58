package dev.distlock.internal.store.redis.transport.lettuce;

import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;

import dev.distlock.internal.store.redis.transport.Address;
import dev.distlock.internal.support.TimeLimits;
import io.lettuce.core.AbstractRedisClient;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisChannelHandler;
import io.lettuce.core.RedisConnectionStateListener;
import io.lettuce.core.RedisURI;
import io.lettuce.core.TimeoutOptions;
import io.lettuce.core.pubsub.RedisPubSubAdapter;
import io.lettuce.core.pubsub.StatefulRedisPubSubConnection;

import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/**
 * Connects with the threads, TLS settings and address mapping of the application's
 * client, but with no automatic reconnection. After one, Lettuce would resend unanswered
 * commands: a repeated release would look like a lost lock, and a WAIT would succeed at
 * once on the new connection.
 */
final class Connector {

	/** A first handshake loads classes, and can outlast a short command timeout. */
	private static final Duration LEAST_TO_CONNECT = Duration.ofSeconds(2);

	final BatchingClient client;

	final Duration commandTimeout;

	private final Duration toConnect;

	private final LettuceConnectionFactory factory;

	private final AbstractRedisClient applicationClient;

	Connector(LettuceConnectionFactory factory, AbstractRedisClient applicationClient, Duration commandTimeout) {
		this.factory = factory;
		this.applicationClient = applicationClient;
		this.commandTimeout = commandTimeout;
		this.toConnect = Collections.max(List.of(commandTimeout, LEAST_TO_CONNECT));
		ClientOptions options = applicationClient.getOptions();
		this.client = new BatchingClient(applicationClient.getResources());
		this.client.setOptions(options.mutate()
			.autoReconnect(false)
			.disconnectedBehavior(ClientOptions.DisconnectedBehavior.REJECT_COMMANDS)
			.timeoutOptions(TimeoutOptions.create())
			.socketOptions(options.getSocketOptions().mutate().connectTimeout(this.toConnect).build())
			.build());
	}

	/** Returns the address with our time limit for connecting. */
	RedisURI bounded(RedisURI uri) {
		return RedisURI.builder(uri).withTimeout(this.toConnect).build();
	}

	/** Returns another server's address, with the same login. */
	RedisURI like(RedisURI uri, Address address) {
		RedisURI.Builder other = RedisURI.Builder.redis(address.host(), address.port())
			.withSsl(uri)
			.withAuthentication(uri)
			.withDatabase(uri.getDatabase());
		Optional.ofNullable(uri.getClientName()).ifPresent(other::withClientName);
		return bounded(other.build());
	}

	/** The subscription ends with the connection, which the caller must close. */
	StatefulRedisPubSubConnection<String, String> subscriber(RedisURI uri, BiConsumer<String, String> onMessage,
			Runnable onDrop) {
		StatefulRedisPubSubConnection<String, String> connection = this.client.connectPubSub(uri);
		connection.addListener(new RedisPubSubAdapter<>() {

			@Override
			public void message(String channel, String message) {
				onMessage.accept(channel, message);
			}

		});
		connection.addListener(new RedisConnectionStateListener() {

			@Override
			public void onRedisDisconnected(RedisChannelHandler<?, ?> dropped) {
				onDrop.run();
			}

		});
		return connection;
	}

	boolean isCurrent() {
		try {
			return this.applicationClient.equals(this.factory.getNativeClient());
		}
		catch (IllegalStateException stopped) {
			return false;
		}
	}

	/** Closes every connection. */
	void close() {
		awaitBriefly(this.client.shutdownAsync(0, 0, TimeUnit.SECONDS));
	}

	static void awaitBriefly(CompletableFuture<?> closing) {
		TimeLimits.awaitEnd(closing, LEAST_TO_CONNECT.toNanos());
	}

}
