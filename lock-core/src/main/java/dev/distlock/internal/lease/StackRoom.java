package dev.distlock.internal.lease;

/**
 * Makes a stack that is nearly full overflow before a lock is taken. An overflow in the
 * middle of taking or releasing one would leave it held, and a scope is left at the depth
 * at which it was entered.
 */
final class StackRoom {

	private static final int FRAMES = 200;

	private StackRoom() {
	}

	static void ensure() {
		descend(FRAMES, 1, 2, 3, 4, 5, 6, 7, 8);
	}

	/**
	 * The arguments outlive the call, so that even a compiled frame has room for them.
	 * The result is always 0, so no time goes on reading them again.
	 */
	private static long descend(int frames, long a, long b, long c, long d, long e, long f, long g, long h) {
		if (frames == 0 || descend(frames - 1, b, c, d, e, f, g, h, a) == 0) {
			return 0;
		}
		return a + b + c + d + e + f + g + h;
	}

}
