package dev.distlock.internal.store.redis.transport.lettuce;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

import dev.distlock.support.RedisServer;
import dev.distlock.support.Rig;
import io.lettuce.core.RedisURI;
import io.lettuce.core.resource.ClientResources;
import io.lettuce.core.resource.NettyCustomizer;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOutboundHandlerAdapter;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

import static dev.distlock.support.Rig.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;

class BatchingClientTests {

	@AutoClose
	private final Rig rig = new Rig();

	private final RedisServer redis = this.rig.own(new RedisServer());

	private final FlushCounter counter = new FlushCounter();

	private final ClientResources resources = ClientResources.builder().nettyCustomizer(this.counter).build();

	BatchingClientTests() {
		this.rig.<AutoCloseable>own(this.resources::shutdown);
	}

	@Test
	void queuedCommandsPassTheApplicationsHandlerInOneFlush() {
		var commands = this.rig.own(new BatchingClient(this.resources)).connectToShare(address()).async();
		CompletableFuture<Boolean> queued = new CompletableFuture<>();
		this.counter.channel.join().eventLoop().execute(() -> {
			queued.join();
			this.counter.flushes.set(0);
		});

		List<CompletableFuture<String>> replies = Stream.generate(() -> commands.ping().toCompletableFuture())
			.limit(10)
			.toList();
		queued.complete(true);

		assertThat(replies).allSatisfy((reply) -> assertThat(reply).succeedsWithin(PATIENCE).isEqualTo("PONG"));
		assertThat(this.counter.flushes).hasValue(1);
	}

	@Test
	void shutdownLeavesTheApplicationsResourcesRunning() {
		try (BatchingClient client = new BatchingClient(this.resources)) {
			client.connectToShare(address());
		}

		assertThat(this.resources.eventExecutorGroup().isShuttingDown()).isFalse();
	}

	private RedisURI address() {
		return RedisURI.create("127.0.0.1", this.redis.port());
	}

	private static final class FlushCounter extends ChannelOutboundHandlerAdapter implements NettyCustomizer {

		final CompletableFuture<Channel> channel = new CompletableFuture<>();

		final AtomicInteger flushes = new AtomicInteger();

		@Override
		public void afterChannelInitialized(Channel initialized) {
			initialized.pipeline().addFirst(this);
			this.channel.complete(initialized);
		}

		@Override
		public void flush(ChannelHandlerContext context) {
			this.flushes.incrementAndGet();
			context.flush();
		}

	}

}
