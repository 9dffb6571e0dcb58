package dev.distlock.internal.store;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

import org.jspecify.annotations.Nullable;

/**
 * Tells a store that a thread sends several releases in a row, which it may keep back and
 * send as one. The layers in between need not know.
 */
public final class Burst {

	private static final ThreadLocal<@Nullable Set<Runnable>> AT_END = new ThreadLocal<>();

	private Burst() {
	}

	/** The call must not wait for an answer. */
	public static void of(Runnable call) {
		Set<Runnable> outer = AT_END.get();
		Set<Runnable> tasks = new LinkedHashSet<>();
		AT_END.set(tasks);
		try {
			call.run();
		}
		finally {
			AT_END.set(outer);
			tasks.forEach(Runnable::run);
		}
	}

	/** As {@link #of}, but a single release goes out as it is. */
	public static <T> void forEach(List<T> items, Consumer<T> release) {
		if (items.size() > 1) {
			of(() -> items.forEach(release));
		}
		else {
			items.forEach(release);
		}
	}

	/** Has the task run once when this thread's burst ends. False if there is none. */
	public static boolean atEnd(Runnable task) {
		Set<Runnable> tasks = AT_END.get();
		if (tasks != null) {
			tasks.add(task);
		}
		return tasks != null;
	}

}
