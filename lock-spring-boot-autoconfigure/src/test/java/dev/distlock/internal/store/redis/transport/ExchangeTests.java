package dev.distlock.internal.store.redis.transport;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BooleanSupplier;
import java.util.function.Function;

import dev.distlock.internal.store.StoreException;
import org.junit.jupiter.api.Test;

import static dev.distlock.support.Rig.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;

class ExchangeTests {

	private static final Command SET = new Command.SetIfAbsent("key", "token", Duration.ofSeconds(30));

	private final List<Command> written = new CopyOnWriteArrayList<>();

	@Test
	void commandIsWrittenWithinItsTimeLimit() {
		assertThat(send(PATIENCE)).succeedsWithin(PATIENCE).isEqualTo("OK");
		assertThat(this.written).containsExactly(SET);
	}

	@Test
	void overdueCommandIsNotWrittenThoughItsAlarmHasNotGoneOff() {
		assertThat(send(Duration.ZERO)).failsWithin(PATIENCE)
			.withThrowableThat()
			.havingCause()
			.isInstanceOfSatisfying(StoreException.class, (failure) -> assertThat(failure.mayHaveRun()).isFalse());
		assertThat(this.written).isEmpty();
	}

	private CompletableFuture<String> send(Duration timeout) {
		Exchange exchange = new Exchange(new Limits(timeout, 0, timeout), "key", SET, "OK"::equals,
				(driver, node) -> Replicas.NONE);
		return exchange.start(CompletableFuture.completedFuture(new RecordingNode()), false);
	}

	private final class RecordingNode extends Driver.Node {

		@Override
		public <T> CompletableFuture<T> lend(BooleanSupplier wanted, Function<Wire, CompletableFuture<T>> work) {
			return work.apply((command) -> {
				ExchangeTests.this.written.add(command);
				return CompletableFuture.completedFuture("OK");
			});
		}

		@Override
		public void listen(Subscription subscription) {
			throw new UnsupportedOperationException();
		}

		@Override
		public void close() {
		}

	}

}
