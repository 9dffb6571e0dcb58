package dev.distlock.internal.engine;

import java.util.List;

import dev.distlock.internal.store.Mode;

/**
 * What one simulated call asks for. Times are in milliseconds.
 *
 * @param followers further keys, which the call holds only if they come with the first
 * @param maxHold zero for none
 */
record CallRequest(String key, List<String> followers, Mode mode, int lease, int minHold, int maxHold, boolean fenced,
		int waitTime) {

	static final List<String> KEYS = List.of("k1", "k2", "k3");

	/** Most calls want the first key, so that they meet. */
	static CallRequest random(Dice dice, boolean sharedHolds) {
		int first = dice.percent(80) ? 0 : 1;
		Mode mode = (sharedHolds && dice.percent(40))
				? dice.oneOf(List.of(Mode.READER, Mode.READER, Mode.permits(1), Mode.permits(2), Mode.permits(4)))
				: Mode.EXCLUSIVE;
		int lease = dice.oneOf(300, 300, 1000, 3000, 6000);
		int maxHold = dice.percent(15) ? lease * dice.between(1, 2) : 0;
		int minHold = dice.percent(15) ? dice.oneOf(50, 250, (maxHold > 0) ? maxHold : 1500) : 0;
		List<String> followers = dice.percent(25) ? KEYS.subList(first + 1, KEYS.size()) : List.of();
		return new CallRequest(KEYS.get(first), followers, mode, lease, minHold, maxHold, dice.percent(25), 0);
	}

	CallRequest waiting(int millis) {
		return new CallRequest(this.key, this.followers, this.mode, this.lease, this.minHold, this.maxHold, this.fenced,
				millis);
	}

	@Override
	public String toString() {
		return "%s %s %s lease=%d min=%d max=%d wait=%d%s".formatted(this.key, this.followers,
				this.mode.isPermit() ? this.mode.capacity() + " permits"
						: this.mode.isReader() ? "reader" : "exclusive",
				this.lease, this.minHold, this.maxHold, this.waitTime, this.fenced ? " fenced" : "");
	}

}
