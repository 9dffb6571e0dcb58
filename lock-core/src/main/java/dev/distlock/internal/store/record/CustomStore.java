package dev.distlock.internal.store.record;

import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.Map;
import java.util.function.Consumer;

import dev.distlock.internal.store.Capabilities;
import dev.distlock.internal.store.Prefixes;
import dev.distlock.spi.LockStore;
import org.jspecify.annotations.Nullable;

/** Keeps locks in an application's {@link LockStore}. */
public final class CustomStore extends RecordExecutor {

	public static final Capabilities CAPABILITIES = new Capabilities("The lock store", Map.of(
			Capabilities.Feature.MANY_PERMITS,
			"This store keeps a key's holders in one record, and so allows at most 1,000 permits. Ask for fewer, or use Redis"));

	private static final System.Logger LOG = System.getLogger(CustomStore.class.getName());

	/** A write waits for disks or replicas, and many at once can share that wait. */
	private static final int THREADS = 32;

	public CustomStore(LockStore store, Prefixes prefixes, Duration timeout) {
		super(new SharedConnector(new PlainRecordStore(store, prefixes.main())), CAPABILITIES, prefixes,
				new Limits(THREADS, Capabilities.FEW_PERMITS, Duration.ofMillis(250), timeout));
	}

	/** Gives every thread the same store. */
	private static final class SharedConnector implements Connector {

		private final RecordStore store;

		private volatile boolean unreachable;

		SharedConnector(RecordStore store) {
			this.store = store;
		}

		@Override
		public void withMain(Consumer<RecordStore> work) {
			work.accept(this.store);
		}

		/** The store is asked here, since no other thread may hang in its code. */
		@Override
		public void commandEnded(@Nullable Throwable failure) {
			try {
				this.unreachable = failure instanceof Exception thrown && this.store.locks().isOutage(thrown);
			}
			catch (RuntimeException | Error ex) {
				this.unreachable = false;
				LOG.log(Level.DEBUG, "The lock store could not say whether a failure is an outage", ex);
			}
		}

		@Override
		public boolean isUnreachable() {
			return this.unreachable;
		}

	}

}
