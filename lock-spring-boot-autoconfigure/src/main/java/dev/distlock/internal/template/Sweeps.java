package dev.distlock.internal.template;

import java.lang.System.Logger.Level;
import java.util.concurrent.TimeUnit;

import dev.distlock.internal.engine.LockEngine;
import dev.distlock.internal.support.Printable;

/** Looks for holds that outlast their {@code warn-after}, or their thread. */
final class Sweeps {

	private static final System.Logger LOG = System.getLogger(Sweeps.class.getName());

	private Sweeps() {
	}

	/** One sweep a second costs less than a timer for every lock. */
	static void start(LockEngine engine, ThreadScope scope) {
		engine.timer().schedule(TimeUnit.SECONDS.toNanos(1), () -> {
			start(engine, scope);
			scope.forgetEndedThreads((entry) -> free(entry, engine));
			engine.forEachHold((hold) -> {
				if (hold.occupant() instanceof Tenure tenure && tenure.becomesOverdue()) {
					engine.alerts().warn("have been held for longer than warn-after", () -> warn(hold.key(), tenure));
				}
			});
		});
	}

	private static void free(Scoped entry, LockEngine engine) {
		if (!entry.lease.isClosed()) {
			entry.lease.release(false);
			engine.alerts()
				.warn("were released, since their threads ended",
						() -> LOG.log(Level.WARNING,
								"Lock " + Printable.of(entry.lease.keys()) + " was released, since thread "
										+ Printable.of(entry.thread.getName())
										+ " ended while it held it. Call unlock() in a finally block"));
		}
	}

	private static void warn(String key, Tenure tenure) {
		Throwable where = new Throwable("What the thread that asked for it is doing now");
		where.setStackTrace(tenure.thread.getStackTrace());
		LOG.log(Level.WARNING, "Lock " + Printable.of(key) + " has been held for " + tenure.age().toSeconds()
				+ " s, since thread " + Printable.of(tenure.thread.getName()) + " asked for it", where);
	}

}
