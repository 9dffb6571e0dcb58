package dev.distlock.internal.transaction.snapshot;

import java.util.List;

import dev.distlock.internal.support.LogText;

/** The refusal that JDBC and R2DBC share. */
final class OldSnapshot {

	static final String HAS_RUN = "has already run a statement";

	private OldSnapshot() {
	}

	/** The evidence says what is known of the transaction, such as {@link #HAS_RUN}. */
	static IllegalStateException refusal(List<String> keys, String evidence) {
		return new IllegalStateException("Lock " + LogText.of(keys)
				+ " cannot be taken inside this transaction, which is REPEATABLE READ or stricter and " + evidence
				+ ". The work would read a snapshot from before the lock, and overwrite the last holder's update."
				+ " Take the lock outside the transaction, annotate a REQUIRES_NEW method with it, use READ COMMITTED, or set freshReads to false if the lock guards nothing in the database");
	}

}
