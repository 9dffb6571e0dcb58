package dev.distlock.internal.lease;

import dev.distlock.internal.support.Printable;

/** A caller asked for a stricter hold on a key that it holds shared. */
public final class UpgradeException extends IllegalStateException {

	private static final long serialVersionUID = 1L;

	UpgradeException(String key) {
		super("This caller holds lock " + Printable.of(key)
				+ " shared, and cannot upgrade to a stricter mode or limit: two that tried would deadlock. Take the stricter lock first");
	}

}
