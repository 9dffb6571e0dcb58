package dev.distlock.internal.lease;

import java.lang.System.Logger.Level;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;

import dev.distlock.internal.engine.Hold;
import dev.distlock.internal.engine.Watcher;
import dev.distlock.internal.support.LogText;

/**
 * Those who want to hear when one of a lease's keys is lost. A key can outlive the lease,
 * by re-entry or a hand-off, so they are taken off it again at the release.
 */
final class LossWatchers {

	private static final System.Logger LOG = System.getLogger(LossWatchers.class.getName());

	/** Guarded by this object's monitor, as is the next field. */
	private List<Watcher> watchers = List.of();

	private boolean closed;

	/** Returns false if a key is lost already, and the watcher will not be told. */
	boolean add(List<Hold> holds, Watcher watcher) {
		AtomicBoolean told = new AtomicBoolean();
		Watcher once = () -> {
			if (told.compareAndSet(false, true)) {
				watcher.lost();
			}
		};
		boolean watching = true;
		synchronized (this) {
			if (!this.closed) {
				this.watchers = this.watchers.isEmpty() ? new ArrayList<>(1) : this.watchers;
				this.watchers.add(once);
				for (Hold hold : holds) {
					watching &= hold.watch(once);
				}
			}
		}
		return watching || !told.compareAndSet(false, true);
	}

	/** Takes no more watchers, and returns those that there are. */
	synchronized List<Watcher> close() {
		this.closed = true;
		return this.watchers;
	}

	/** Returns an application's listener that only logs its own failure. */
	static Runnable harmless(Runnable listener, List<String> keys) {
		return () -> {
			try {
				listener.run();
			}
			catch (Throwable ex) {
				LOG.log(Level.WARNING, "A listener for the loss of lock " + LogText.of(keys) + " failed", ex);
			}
		};
	}

}
