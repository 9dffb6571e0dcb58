package dev.distlock.internal.template;

import java.time.Duration;
import java.util.Collections;
import java.util.List;

import dev.distlock.internal.engine.Terms;

/**
 * Everything about a lock but its keys, with the defaults filled in and checked.
 *
 * @param warnAfter zero for never
 * @param label the lock's name or method, and never a key
 * @param skips whether a busy call counts as skipped
 */
public record LockOptions(Duration waitTime, Terms terms, boolean fenced, OnLost onLost, boolean holdUntilCommit,
		boolean refreshEntities, Duration warnAfter, String label, boolean skips) {

	public LockOptions labelled(String label, boolean skips) {
		return new LockOptions(this.waitTime, this.terms, this.fenced, this.onLost, this.holdUntilCommit,
				this.refreshEntities, this.warnAfter, label, skips);
	}

	/** Keeps the longer wait and what protects more, and otherwise these. */
	LockOptions and(LockOptions others) {
		OnLost onLost = (this.onLost == OnLost.LOG || others.onLost == OnLost.INTERRUPT) ? others.onLost : this.onLost;
		return new LockOptions(Collections.max(List.of(this.waitTime, others.waitTime)), this.terms.and(others.terms),
				this.fenced || others.fenced, onLost, this.holdUntilCommit || others.holdUntilCommit,
				this.refreshEntities || others.refreshEntities, this.warnAfter, this.label, this.skips);
	}

}
