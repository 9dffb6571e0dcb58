package dev.distlock.internal.store.redis.transport.jedis;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

import org.junit.jupiter.api.Test;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

class ConfirmedWritesTests {

	@Test
	void errorInOneBatchDoesNotStopTheNext() {
		ConfirmedWrites writes = new ConfirmedWrites(Runnable::run,
				(work) -> work.accept((command) -> CompletableFuture.completedFuture("OK")));
		assertThatExceptionOfType(OutOfMemoryError.class).isThrownBy(() -> writes.add((wire) -> {
			throw new OutOfMemoryError();
		}));
		assertThat(writes.add((wire) -> CompletableFuture.completedFuture("sent"))).isCompletedWithValue("sent");
	}

	@Test
	void closeFailsTheWritesThatWaitBehindABatch() {
		ConfirmedWrites writes = new ConfirmedWrites(Runnable::run,
				(work) -> work.accept((command) -> CompletableFuture.completedFuture("OK")));
		List<CompletableFuture<String>> behind = new ArrayList<>();
		writes.add((wire) -> {
			behind.add(writes.add((later) -> CompletableFuture.completedFuture("sent")));
			behind.add(writes.add((later) -> CompletableFuture.completedFuture("sent")));
			writes.close();
			behind.add(writes.add((later) -> CompletableFuture.completedFuture("sent")));
			return CompletableFuture.completedFuture("sent");
		});
		assertThat(behind).hasSize(3).allMatch(CompletableFuture::isCompletedExceptionally);
	}

}
