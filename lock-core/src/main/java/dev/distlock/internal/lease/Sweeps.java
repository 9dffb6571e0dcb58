package dev.distlock.internal.lease;

import java.lang.System.Logger.Level;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

import dev.distlock.internal.engine.Caller;
import dev.distlock.internal.engine.Ending;
import dev.distlock.internal.engine.LockEngine;
import dev.distlock.internal.support.LogText;

/** Looks for holds that outlast their {@code warn-after}, or their thread. */
public final class Sweeps {

	private static final System.Logger LOG = System.getLogger(Sweeps.class.getName());

	private Sweeps() {
	}

	/** One sweep a second costs less than a timer for every lock. */
	public static void start(LockEngine engine, ThreadScope scope) {
		engine.timer().schedule(TimeUnit.SECONDS.toNanos(1), () -> {
			start(engine, scope);
			scope.forgetEndedThreads((binding) -> free(binding, engine));
			engine.forEachHold((key, id, caller) -> {
				if (caller.becomesOverdue()) {
					engine.log().warn("have been held for longer than warn-after", () -> warn(key, caller));
				}
			});
		});
	}

	private static void free(ThreadBinding binding, LockEngine engine) {
		if (!binding.lease().holds().isEmpty()) {
			if (binding.isWorking()) {
				binding.lease().end(Ending.Released.COMPLETED);
			}
			if (binding.isKept()) {
				binding.letGo(false);
			}
			engine.log()
				.warn("were released, since their threads ended",
						() -> LOG.log(Level.WARNING,
								"Lock " + LogText.of(binding.lease().keys()) + " was released, since thread "
										+ LogText.of(binding.thread.getName())
										+ " ended while it held it. Call unlock() in a finally block"));
		}
	}

	private static void warn(String key, Caller caller) {
		Throwable where = new Throwable("What the thread that asked for it is doing now");
		where.setStackTrace(caller.thread().getStackTrace());
		LOG.log(Level.WARNING,
				"Lock " + LogText.of(key) + " has been held for " + caller.age().toSeconds() + " s, since thread "
						+ LogText.of(caller.threadName()) + " asked for it"
						+ LogText.traces(Stream.of(caller.traceId())),
				where);
	}

}
