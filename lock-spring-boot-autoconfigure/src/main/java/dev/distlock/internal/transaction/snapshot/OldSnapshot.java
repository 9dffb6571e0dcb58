package dev.distlock.internal.transaction.snapshot;

import java.util.List;

import dev.distlock.internal.lease.ThreadScope;
import dev.distlock.internal.options.LockPlan;
import dev.distlock.internal.support.LogText;

/** When an old snapshot is refused, and in which words. */
final class OldSnapshot {

	static final String HAS_RUN = "has already run a statement";

	private OldSnapshot() {
	}

	/**
	 * Whether the work of a blocking caller would read in its transaction, under a new
	 * key.
	 */
	static boolean wouldMatter(LockPlan plan, ThreadScope scope) {
		return plan.keys()
			.stream()
			.anyMatch((key) -> plan.optionsOf(key).readsInCallersTransaction() && !scope.isFreshUnder(key));
	}

	/** The evidence says what is known of the transaction, such as {@link #HAS_RUN}. */
	static IllegalStateException refusal(List<String> keys, String evidence) {
		return new IllegalStateException("Lock " + LogText.of(keys)
				+ " cannot be taken inside this transaction, which is REPEATABLE READ or stricter and " + evidence
				+ ". The work would read a snapshot from before the lock, and overwrite the last holder's update."
				+ " Take the lock outside the transaction, use READ COMMITTED, or set freshReads to false if the lock guards nothing in the database");
	}

	static IllegalStateException refusalOnMongoDb(List<String> keys) {
		return new IllegalStateException("Lock " + LogText.of(keys)
				+ " cannot be taken inside this MongoDB transaction, which has already read or written."
				+ " The work would read a snapshot from before the lock, and miss the last holder's update."
				+ " Take the lock outside the transaction, or set freshReads to false if the lock guards nothing in the database");
	}

}
