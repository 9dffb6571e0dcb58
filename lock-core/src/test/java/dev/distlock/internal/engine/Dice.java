package dev.distlock.internal.engine;

import java.util.List;
import java.util.SplittableRandom;

/** The one source of chance in a random schedule. */
final class Dice {

	private final SplittableRandom random;

	Dice(long seed) {
		this.random = new SplittableRandom(seed);
	}

	boolean percent(int chance) {
		return this.random.nextInt(100) < chance;
	}

	/** Both bounds are included. */
	int between(int least, int most) {
		return this.random.nextInt(least, most + 1);
	}

	int oneOf(int... values) {
		return values[this.random.nextInt(values.length)];
	}

	<T> T oneOf(List<T> values) {
		return values.get(this.random.nextInt(values.size()));
	}

}
