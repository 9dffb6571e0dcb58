package dev.distlock.internal.lease;

import java.lang.System.Logger.Level;
import java.util.concurrent.atomic.AtomicBoolean;

/** Keeps a failing meter or observation away from the lock. */
public final class Observers {

	private static final System.Logger LOG = System.getLogger(Observers.class.getName());

	/** A broken meter fails on every call, and is worth one warning. */
	private static final AtomicBoolean REPORTED = new AtomicBoolean();

	private Observers() {
	}

	public static void runOrLog(Runnable call) {
		try {
			call.run();
		}
		catch (Throwable ex) {
			LOG.log(REPORTED.getAndSet(true) ? Level.DEBUG : Level.WARNING, "A lock's meter or observation failed", ex);
		}
	}

}
