package dev.distlock.internal.store;

import java.util.Map;

/**
 * What a store is called, and what it cannot do.
 *
 * @param name begins a sentence in an error message
 * @param unsupported each feature that it lacks, with the reason and the fix
 */
public record Capabilities(String name, Map<Feature, String> unsupported) {

	/** Every store that has permits supports this many. */
	public static final int FEW_PERMITS = 1000;

	public static Capabilities all(String name) {
		return new Capabilities(name, Map.of());
	}

	/** Refuses a use of a feature that the store lacks. */
	public void require(Feature feature) {
		String reason = this.unsupported.get(feature);
		if (reason != null) {
			throw new IllegalArgumentException(reason);
		}
	}

	/** What not every store can do. */
	public enum Feature {

		/** Read locks and permits. */
		SHARED_HOLDS,

		/** More than {@link Capabilities#FEW_PERMITS} permits. */
		MANY_PERMITS,

		/** Handing a lease over, and resuming it. */
		HAND_OVER

	}

}
