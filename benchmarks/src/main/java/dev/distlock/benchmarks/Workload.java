package dev.distlock.benchmarks;

/**
 * Callers that lock, work and unlock without a pause.
 *
 * @param callers in each instance
 * @param contended all use one key; otherwise each has its own
 * @param slow 1 ms of work and, to Redis, a 1 ms round trip, in place of none
 */
record Workload(String name, int instances, int callers, boolean contended, boolean slow) {

	int threads() {
		return this.instances * this.callers;
	}

	/** Only then can a lock pass between callers in one instance. */
	boolean contendedLocally() {
		return this.contended && this.callers > 1;
	}

	static void slowWork() {
		DelayLine.sleepUntil(System.nanoTime() + 1_000_000);
	}

}
