package dev.distlock.internal.lease;

import dev.distlock.internal.support.LogText;

/** A caller asked for a key that it would get only once it has released it itself. */
public final class SelfDeadlockException extends IllegalStateException {

	private static final long serialVersionUID = 1L;

	public SelfDeadlockException(String message) {
		super(message);
	}

	static SelfDeadlockException ofUpgrade(String key) {
		return new SelfDeadlockException("This caller holds lock " + LogText.of(key)
				+ " shared, and cannot upgrade to a stricter mode or limit: two that tried would deadlock. Take the stricter lock first");
	}

	/** The caller's transaction keeps the key, and the work would run outside it. */
	public static SelfDeadlockException ofSuspendedTransaction(String key) {
		return new SelfDeadlockException("Lock " + LogText.of(key)
				+ " is kept by a transaction that is suspended for this work, which would not see what that transaction has written. Let the work join the transaction, or call it after the commit. If the lock guards nothing in the database, set freshReads to false");
	}

}
