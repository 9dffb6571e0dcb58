package dev.distlock.internal.engine;

import java.util.ArrayList;
import java.util.List;

/**
 * Makes the events of one key happen one at a time. An event changes state under this
 * object's monitor. Whatever could block or call back, such as sending a command or
 * completing a future, it puts off with {@link #later}.
 */
final class KeyMonitor {

	private final Runnable afterEachEvent;

	private List<Runnable> effects = List.of();

	private boolean retired;

	KeyMonitor(Runnable afterEachEvent) {
		this.afterEachEvent = afterEachEvent;
	}

	/**
	 * Applies the event, and then runs what it put off, on this thread and outside the
	 * monitor.
	 * @return false, with nothing done, if the key has been retired
	 */
	boolean handle(Runnable event) {
		List<Runnable> toRun;
		synchronized (this) {
			if (this.retired) {
				return false;
			}
			event.run();
			this.afterEachEvent.run();
			toRun = this.effects;
			this.effects = List.of();
		}
		toRun.forEach(Runnable::run);
		return true;
	}

	/** Only an event may call this. */
	void later(Runnable effect) {
		if (this.effects.isEmpty()) {
			this.effects = new ArrayList<>(2);
		}
		this.effects.add(effect);
	}

	/** Makes the current event the last one. */
	void retire() {
		this.retired = true;
	}

}
