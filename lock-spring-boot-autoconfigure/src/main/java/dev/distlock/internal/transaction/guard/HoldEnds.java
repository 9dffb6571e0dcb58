package dev.distlock.internal.transaction.guard;

import java.util.Collections;
import java.util.Map;
import java.util.WeakHashMap;

import dev.distlock.internal.engine.Hold;

/** Shares the one task that a hold runs at its end between the guard and JPA. */
public final class HoldEnds {

	/** Weak, because a hold that is handed over never runs its task. */
	private static final Map<Hold, Runnable> TASKS = Collections.synchronizedMap(new WeakHashMap<>());

	private HoldEnds() {
	}

	/** The task runs on the thread that ends the hold, and must not block or throw. */
	public static void add(Hold hold, Runnable task) {
		TASKS.merge(hold, task, (earlier, later) -> () -> {
			earlier.run();
			later.run();
		});
		hold.atEnd(() -> {
			Runnable all = TASKS.remove(hold);
			if (all != null) {
				all.run();
			}
		});
	}

}
