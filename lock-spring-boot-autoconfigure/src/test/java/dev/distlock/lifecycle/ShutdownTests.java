package dev.distlock.lifecycle;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;

import dev.distlock.LeaderElection;
import dev.distlock.test.InMemoryLocks;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import static org.assertj.core.api.Assertions.assertThat;

/** Spring's versions differ in what a second {@code close()} waits for. */
class ShutdownTests {

	@ParameterizedTest
	@ValueSource(booleans = { false, true })
	void contextCanBeClosedFromDeposed(boolean closingAlready) {
		InMemoryLocks app = new InMemoryLocks("spring.lifecycle.timeout-per-shutdown-phase=40s");
		CompletableFuture<Boolean> closed = new CompletableFuture<>();
		CompletableFuture<LeaderElection.Term> elected = new CompletableFuture<>();
		app.leaderElection().stand("leader", new LeaderElection.Listener() {
			@Override
			public void elected(LeaderElection.Term term) {
				elected.complete(term);
			}

			@Override
			public void deposed() {
				app.close();
				closed.complete(true);
			}
		});
		LeaderElection.Term term = elected.join();
		CompletableFuture<?> cause = CompletableFuture.runAsync(closingAlready ? app::close : term::stepDown);
		assertThat(CompletableFuture.allOf(cause, closed)).succeedsWithin(Duration.ofSeconds(20));
	}

}
