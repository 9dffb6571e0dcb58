package dev.distlock.chaos;

import java.util.Random;

/** One kind of harm. Its action returns once it has healed what it broke. */
record Fault(String name, Action action) {

	interface Action {

		void strike(Target target) throws InterruptedException;

	}

	/** The contender that holds the key when a fault begins, and the fault's own dice. */
	record Target(Contenders contenders, int holder, String key, Random random) {

		/** Lets the fault last for between these many lease times. */
		void last(double least, double most) throws InterruptedException {
			Thread.sleep((long) (Contender.LEASE_MILLIS * this.random.nextDouble(least, most)));
		}

	}

}
