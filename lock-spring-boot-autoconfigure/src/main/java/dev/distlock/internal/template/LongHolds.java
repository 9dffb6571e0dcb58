package dev.distlock.internal.template;

import java.lang.System.Logger.Level;
import java.util.concurrent.TimeUnit;

import dev.distlock.internal.engine.LockEngine;
import dev.distlock.internal.engine.Printable;

/** Logs each hold that outlasts its {@code warn-after}, once, with its thread's stack. */
final class LongHolds {

	private static final System.Logger LOG = System.getLogger(LongHolds.class.getName());

	private LongHolds() {
	}

	/** One sweep a second costs less than a timer for every lock. */
	static void watch(LockEngine engine) {
		engine.timer().schedule(TimeUnit.SECONDS.toNanos(1), () -> {
			watch(engine);
			engine.forEachHold((hold) -> {
				if (hold.occupant() instanceof Tenure tenure && tenure.becomesOverdue()) {
					engine.callbacks().execute(() -> warn(hold.key(), tenure));
				}
			});
		});
	}

	private static void warn(String key, Tenure tenure) {
		Throwable where = new Throwable("What the thread that asked for it is doing now");
		where.setStackTrace(tenure.thread.getStackTrace());
		LOG.log(Level.WARNING, "Lock " + Printable.of(key) + " has been held for " + tenure.age().toSeconds()
				+ " s, since thread " + Printable.of(tenure.thread.getName()) + " asked for it", where);
	}

}
