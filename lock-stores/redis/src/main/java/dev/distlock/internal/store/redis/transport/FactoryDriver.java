package dev.distlock.internal.store.redis.transport;

import java.util.function.Function;

import dev.distlock.internal.support.Waits;

import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.serializer.RedisSerializer;

/** Uses any factory as the application does, and leaves routing to its client. */
public final class FactoryDriver extends BlockingNode {

	private final RedisConnectionFactory factory;

	private final Wire wire;

	public FactoryDriver(RedisConnectionFactory factory) {
		this.factory = factory;
		this.wire = new TemplateWire(factory::getConnection);
	}

	@Override
	protected <T> T borrow(Function<Wire, T> work) {
		return work.apply(this.wire);
	}

	@Override
	public void listen(Subscription subscription) {
		try (RedisConnection connection = this.factory.getConnection()) {
			RedisSerializer<String> text = RedisSerializer.string();
			connection.subscribe(
					(message, pattern) -> subscription.onMessage()
						.accept(text.deserialize(message.getChannel()), text.deserialize(message.getBody())),
					subscription.channels().stream().map(text::serialize).toArray(byte[][]::new));
			subscription.onSubscribed().run();
			Waits.join(subscription.ended());
		}
	}

}
