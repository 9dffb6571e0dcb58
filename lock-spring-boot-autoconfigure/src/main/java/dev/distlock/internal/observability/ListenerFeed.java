package dev.distlock.internal.observability;

import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;

import dev.distlock.LockListener;
import dev.distlock.internal.lease.LockObserver;
import dev.distlock.internal.lease.Outcome;
import dev.distlock.internal.options.LockPlan;
import dev.distlock.internal.support.RateLimitedLog;
import dev.distlock.internal.support.Threads;
import org.jspecify.annotations.Nullable;

/** Gives one of the application's listeners its events, on a thread of its own. */
public final class ListenerFeed implements LockObserver {

	private static final System.Logger LOG = System.getLogger(ListenerFeed.class.getName());

	private final Executor thread = Threads.pool("events", 1, 100_000);

	private final LockListener listener;

	private final RateLimitedLog log;

	public ListenerFeed(LockListener listener, RateLimitedLog log) {
		this.listener = listener;
		this.log = log;
	}

	@Override
	public Call waiting(LockPlan lock) {
		long start = System.nanoTime();
		tell(LockListener.Type.WAITING, lock, Duration.ZERO);
		return new Call() {

			@Override
			public void ended(Outcome outcome) {
				tell(LockListener.Type.valueOf(outcome.name()), lock, Duration.ofNanos(System.nanoTime() - start));
			}

			@Override
			public void released(Duration held) {
				tell(LockListener.Type.RELEASED, lock, held);
			}

			@Override
			public void lost(Duration held) {
				tell(LockListener.Type.LOST, lock, held);
			}

		};
	}

	private void tell(LockListener.Type type, LockPlan lock, Duration time) {
		LockListener.Event event = new LockListener.Event(type, lock.options().label(), lock.keys(), time);
		try {
			this.thread.execute(() -> deliver(event));
		}
		catch (RejectedExecutionException full) {
			warn("is too far behind, and misses an event", null);
		}
	}

	private void deliver(LockListener.Event event) {
		try {
			this.listener.onEvent(event);
		}
		catch (Throwable ex) {
			warn("failed", ex);
		}
	}

	private void warn(String problem, @Nullable Throwable cause) {
		this.log.warn("had a listener that " + problem, () -> LOG.log(Level.WARNING,
				"LockListener " + this.listener.getClass().getName() + " " + problem, cause));
	}

}
