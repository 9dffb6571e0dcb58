package dev.distlock.internal.template;

import java.time.Duration;

import dev.distlock.internal.engine.Terms;

/**
 * Everything about a lock but its keys, with the defaults filled in and checked.
 *
 * @param warnAfter zero for never
 * @param label the lock's name or method, and never a key
 * @param skips whether a busy call counts as skipped
 */
public record LockOptions(Duration waitTime, Terms terms, boolean fenced, OnLost onLost, boolean holdUntilCommit,
		Duration warnAfter, String label, boolean skips) {

	public LockOptions labelled(String label, boolean skips) {
		return new LockOptions(this.waitTime, this.terms, this.fenced, this.onLost, this.holdUntilCommit,
				this.warnAfter, label, skips);
	}

}
