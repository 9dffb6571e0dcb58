package dev.distlock.chaos;

/**
 * One line of a contender's history.
 *
 * @param time by {@link System#nanoTime()}, which on Linux is one clock for all JVMs
 * @param attempt names one try for a lock, and the lease that came of it
 * @param token the fencing token, or 0 without a lease
 * @param permits how many holders the attempt tolerates, itself included
 */
record Event(long time, Kind kind, String attempt, String key, long token, int permits) {

	static final int WRITER = 1;

	static final int READER = Integer.MAX_VALUE;

	static Event parse(String line) {
		String[] words = line.split(" ", -1);
		return new Event(Long.parseLong(words[0]), Kind.valueOf(words[1]), words[2], words[3], Long.parseLong(words[4]),
				Integer.parseInt(words[5]));
	}

	String line() {
		return this.time + " " + this.kind + " " + this.attempt + " " + this.key + " " + this.token + " " + this.permits
				+ "\n";
	}

	enum Kind {

		/** The attempt is about to ask for the lock. */
		ASKED,

		/** {@code isHeld()} was called after this time, and returned true. */
		HELD,

		LOST, BUSY, UNAVAILABLE,

		/** The resource refused the token. */
		FENCED_OFF,

		/** Something was thrown that the API does not provide for. */
		CRASHED

	}

}
