package dev.distlock.internal.lease;

import dev.distlock.internal.engine.Hold;
import org.jspecify.annotations.Nullable;

/** The holds that a caller has already, and may re-enter. */
@FunctionalInterface
public interface Enclosing {

	Enclosing NONE = (key) -> null;

	@Nullable Hold find(String key);

	/** Returns these, and before them those of an inner lease. */
	default Enclosing and(DefaultLease inner) {
		return (key) -> {
			Hold hold = inner.holdOn(key);
			return (hold != null) ? hold : find(key);
		};
	}

}
