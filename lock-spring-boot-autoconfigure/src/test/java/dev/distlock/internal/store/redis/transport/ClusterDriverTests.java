package dev.distlock.internal.store.redis.transport;

import java.net.ConnectException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Function;

import org.junit.jupiter.api.Test;

import static dev.distlock.support.Rig.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;

/** What a Cluster's driver does while its map still names a dead master. */
class ClusterDriverTests {

	private static final Address DEAD = new Address("dead", 1);

	private static final Address ALIVE = new Address("alive", 1);

	private final ClusterDriver driver = new ClusterDriver(new StaleMap());

	@Test
	void anotherNodeIsAskedInPlaceOfASilentMasterAndItsErrorsDoNotSpeakForThatMaster() {
		assertThat(this.driver.mayBeUp("key", true)).isTrue();

		Exchange exchange = new Exchange(new Limits(PATIENCE, 0, PATIENCE), "key",
				new Command.SetIfAbsent("key", "value", PATIENCE), (reply) -> true, (any, node) -> Replicas.NONE);

		assertThat(exchange.start(CompletableFuture.completedFuture(this.driver), false)).succeedsWithin(PATIENCE)
			.isEqualTo("alive");
		assertThat(this.driver.mayBeUp("key", true)).isFalse();
	}

	@Test
	void commandThatACloseHasFailedGoesToNoOtherNode() {
		Driver.Node tried = this.driver.nodeFor("key");
		assertThat(this.driver.after(new ConnectException(), tried, "key")).isNotNull();

		this.driver.close();

		assertThat(this.driver.after(new ConnectException(), tried, "key")).isNull();
	}

	private static final class StaleMap implements ClusterDriver.Client {

		@Override
		public Address masterOf(int slot) {
			return DEAD;
		}

		@Override
		public List<Address> nodes() {
			return List.of(DEAD, ALIVE);
		}

		@Override
		public void refresh() {
		}

		@Override
		public boolean isCurrent() {
			return true;
		}

		@Override
		public Driver.Node open(Address address, boolean asking) {
			return new Driver.Node() {

				@Override
				public <T> CompletableFuture<T> lend(BooleanSupplier wanted,
						Function<Wire, CompletableFuture<T>> work) {
					return address.equals(DEAD) ? CompletableFuture.failedFuture(new ConnectException())
							: work.apply((command) -> CompletableFuture.completedFuture(address.host()));
				}

				@Override
				public void listen(Subscription subscription) {
				}

				@Override
				public void close() {
				}

			};
		}

	}

}
