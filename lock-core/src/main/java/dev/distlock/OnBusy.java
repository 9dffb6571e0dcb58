package dev.distlock;

/** What an annotated method does when somebody else holds its lock. */
public enum OnBusy {

	/** Throw {@link LockBusyException}. */
	THROW,

	/**
	 * Return the empty value without running: nothing, an empty {@code Optional} or an
	 * empty publisher. It does not wait, unless the annotation or
	 * {@code distributed-lock.locks.<name>} sets a wait time. An unavailable store is
	 * never skipped.
	 */
	SKIP

}
