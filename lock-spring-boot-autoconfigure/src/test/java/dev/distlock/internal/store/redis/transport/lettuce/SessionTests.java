package dev.distlock.internal.store.redis.transport.lettuce;

import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;

import dev.distlock.internal.store.redis.transport.Command;
import dev.distlock.support.RedisServer;
import dev.distlock.support.Rig;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.event.command.CommandListener;
import io.lettuce.core.event.command.CommandStartedEvent;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

import static dev.distlock.support.Rig.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatException;

class SessionTests {

	@AutoClose
	private final Rig rig = new Rig();

	@Test
	void waitThatCouldNotBeSentIsNotShared() {
		RedisServer redis = this.rig.own(new RedisServer());
		RedisClient client = this.rig.own(RedisClient.create(RedisURI.create("127.0.0.1", redis.port())));
		AtomicBoolean failNext = new AtomicBoolean();
		client.addListener(new CommandListener() {

			@Override
			public void commandStarted(CommandStartedEvent event) {
				if (failNext.getAndSet(false)) {
					throw new IllegalStateException("The application's tracer has failed");
				}
			}

		});
		Session session = new Session(client.connect(ByteArrayCodec.INSTANCE), false, PATIENCE);
		Command.Wait wait = new Command.Wait(0, Duration.ofSeconds(1));

		failNext.set(true);
		assertThatException().isThrownBy(() -> session.send(wait).join()).withMessageContaining("tracer");
		assertThat(session.send(wait)).succeedsWithin(PATIENCE).isEqualTo("0");
	}

}
