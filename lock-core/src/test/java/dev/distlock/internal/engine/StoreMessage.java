package dev.distlock.internal.engine;

import java.time.Duration;

import dev.distlock.internal.store.HoldId;
import dev.distlock.internal.store.LockExecutor.Listener;

/** What the simulated store publishes to an instance. */
sealed interface StoreMessage {

	void tell(Listener listener);

	record Wake(String key) implements StoreMessage {

		@Override
		public void tell(Listener listener) {
			listener.wake(this.key);
		}

	}

	record Next(String key) implements StoreMessage {

		@Override
		public void tell(Listener listener) {
			listener.next(this.key);
		}

	}

	record Granted(String key, HoldId id, long lease) implements StoreMessage {

		@Override
		public void tell(Listener listener) {
			listener.granted(this.key, this.id.text(), Duration.ofMillis(this.lease));
		}

		@Override
		public String toString() {
			return "Granted[" + this.key + " " + this.id.text() + " " + this.lease + "]";
		}

	}

	record Moved() implements StoreMessage {

		@Override
		public void tell(Listener listener) {
			listener.moved();
		}

	}

}
