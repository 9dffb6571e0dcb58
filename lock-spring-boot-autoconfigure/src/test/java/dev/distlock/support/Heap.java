package dev.distlock.support;

import java.lang.management.ManagementFactory;

/** Weighs what this JVM keeps. */
public final class Heap {

	private Heap() {
	}

	/**
	 * Returns the lowest of three readings. Lettuce's timeout wheel keeps a finished
	 * command until its next tick, of 100 ms, which gives no sign to wait for.
	 */
	public static long used() {
		long lowest = Long.MAX_VALUE;
		for (int i = 0; i < 3; i++) {
			try {
				Thread.sleep(150);
			}
			catch (InterruptedException ex) {
				Thread.currentThread().interrupt();
				throw new IllegalStateException(ex);
			}
			ManagementFactory.getMemoryMXBean().gc();
			lowest = Math.min(lowest, ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed());
		}
		return lowest;
	}

}
