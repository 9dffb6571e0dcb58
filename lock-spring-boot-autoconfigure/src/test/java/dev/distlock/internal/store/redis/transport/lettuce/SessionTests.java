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

	private static final Command.Wait WAIT = new Command.Wait(0, Duration.ofSeconds(1));

	@AutoClose
	private final Rig rig = new Rig();

	private final AtomicBoolean failNext = new AtomicBoolean();

	private final Session session = connect();

	private Session connect() {
		RedisServer redis = this.rig.own(new RedisServer());
		RedisClient client = this.rig.own(RedisClient.create(RedisURI.create("127.0.0.1", redis.port())));
		client.addListener(new CommandListener() {

			@Override
			public void commandStarted(CommandStartedEvent event) {
				if (SessionTests.this.failNext.getAndSet(false)) {
					throw new IllegalStateException("The application's tracer has failed");
				}
			}

		});
		return new Session(client.connect(ByteArrayCodec.INSTANCE), false, PATIENCE);
	}

	@Test
	void waitThatCouldNotBeSentIsNotShared() {
		this.failNext.set(true);
		assertThatException().isThrownBy(() -> this.session.send(WAIT).join()).withMessageContaining("tracer");
		assertThat(this.session.send(WAIT)).succeedsWithin(PATIENCE).isEqualTo("0");
	}

	@Test
	void earlyWaitsThatCouldNotBeSentLeaveRoomForOthers() {
		Command write = new Command.SetIfAbsent("key", "value", PATIENCE);
		for (int i = 0; i < 4; i++) {
			this.failNext.set(true);
			assertThatException().isThrownBy(() -> this.session.send(write, WAIT)).withMessageContaining("tracer");
		}
		assertThat(this.session.send(write, WAIT).replicas()).succeedsWithin(PATIENCE).isEqualTo("0");
	}

}
