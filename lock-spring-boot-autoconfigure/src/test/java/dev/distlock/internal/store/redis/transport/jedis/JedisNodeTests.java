package dev.distlock.internal.store.redis.transport.jedis;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.stream.Stream;

import dev.distlock.internal.store.redis.transport.Driver.Wire;
import dev.distlock.support.Rig;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

import static dev.distlock.support.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;

/** A node whose workers all wait for a connection, as they do when a pool is used up. */
@Timeout(60)
class JedisNodeTests {

	private static final int WORKERS = 16;

	private final Semaphore pool = new Semaphore(0);

	private final AtomicInteger borrowed = new AtomicInteger();

	private final JedisNode node = new JedisNode(this::waitForAConnection, Rig.PATIENCE, false);

	@Test
	void closeFailsTheQueuedCommandsAtOnce() {
		assertCloseFails(() -> this.node.lend(() -> true, JedisNodeTests::work));
	}

	@Test
	void closeFailsTheQueuedWritesThatNeedReplicasAtOnce() {
		assertCloseFails(() -> this.node.lendToConfirm(() -> true, JedisNodeTests::work));
	}

	@AfterEach
	void endWorkers() {
		this.pool.release(100);
	}

	private void assertCloseFails(Supplier<CompletableFuture<String>> command) {
		for (int i = 0; i < WORKERS; i++) {
			this.node.lend(() -> true, JedisNodeTests::work);
		}
		eventually().untilAsserted(() -> assertThat(this.borrowed).hasValue(WORKERS));
		List<CompletableFuture<String>> queued = Stream.generate(command).limit(3).toList();

		this.node.close();

		assertThat(queued).allMatch(CompletableFuture::isCompletedExceptionally);
		assertThat(this.borrowed).hasValue(WORKERS);
	}

	private JedisNode.Loan waitForAConnection() {
		this.borrowed.incrementAndGet();
		this.pool.acquireUninterruptibly();
		throw new IllegalStateException("No connection");
	}

	private static CompletableFuture<String> work(Wire wire) {
		return CompletableFuture.completedFuture("sent");
	}

}
