package dev.distlock.internal.store.redis.transport.lettuce;

import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;

import dev.distlock.internal.store.redis.transport.Address;
import dev.distlock.internal.store.redis.transport.SentinelView;
import dev.distlock.internal.store.redis.transport.SentinelWatch;
import io.lettuce.core.LettuceFutures;
import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.RedisFuture;
import io.lettuce.core.RedisURI;
import io.lettuce.core.codec.StringCodec;
import io.lettuce.core.output.ListOfMapsOutput;
import io.lettuce.core.protocol.CommandArgs;
import io.lettuce.core.protocol.CommandType;
import io.lettuce.core.pubsub.StatefulRedisPubSubConnection;
import io.lettuce.core.sentinel.api.StatefulRedisSentinelConnection;
import org.jspecify.annotations.Nullable;

import org.springframework.util.Assert;

/**
 * Connections of our own to one Sentinel. Lettuce asks only when it connects, and so
 * stays with a replaced master for as long as that takes writes.
 */
final class LettuceSentinel implements SentinelWatch.Link {

	private final Connector connector;

	private final RedisURI uri;

	private final String name;

	private final StatefulRedisSentinelConnection<String, String> questions;

	private @Nullable StatefulRedisPubSubConnection<String, String> announcements;

	LettuceSentinel(Connector connector, RedisURI sentinel, String name) {
		this.connector = connector;
		this.uri = connector.bounded(sentinel);
		this.name = name;
		this.questions = connector.client.connectSentinel(this.uri);
	}

	@Override
	public SentinelView ask() {
		Assert.state(this.announcements == null || this.announcements.isOpen(), "The subscription has ended");
		long askedAt = System.nanoTime();
		var sentinel = this.questions.async();
		var master = sentinel.master(this.name);
		var peers = sentinel.dispatch(CommandType.SENTINEL, new ListOfMapsOutput<>(StringCodec.UTF8),
				new CommandArgs<>(StringCodec.UTF8).add("SENTINELS").addKey(this.name));
		var address = (InetSocketAddress) Objects.requireNonNull(await(sentinel.getMasterAddrByName(this.name)),
				"Sentinel knows no such master");
		return new SentinelView(askedAt, unlessRefused(master, Map.of()), unlessRefused(peers, List.of()),
				new Address(address.getHostString(), address.getPort()));
	}

	private <T> T unlessRefused(RedisFuture<T> reply, T empty) {
		try {
			return await(reply);
		}
		catch (RedisCommandExecutionException refused) {
			return empty;
		}
	}

	private <T> T await(RedisFuture<T> reply) {
		return LettuceFutures.awaitOrCancel(reply, this.uri.getTimeout().toNanos(), TimeUnit.NANOSECONDS);
	}

	@Override
	public void listen(Runnable announced) {
		this.announcements = this.connector.subscriber(this.uri, (channel, message) -> announced.run(), () -> {
		});
		this.announcements.async().subscribe("+switch-master", "+promoted-slave");
	}

	@Override
	public void close() {
		if (this.announcements != null) {
			this.announcements.close();
		}
		this.questions.close();
	}

}
