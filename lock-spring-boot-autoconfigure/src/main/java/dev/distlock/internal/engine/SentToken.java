package dev.distlock.internal.engine;

import java.time.Duration;

import dev.distlock.internal.store.HoldId;
import dev.distlock.internal.store.Mode;

/**
 * A token that has been sent for a key.
 *
 * @param lease the longest lease asked for with it
 * @param doubtful whether a command that could take the key may still arrive
 * @param ready whether a release may give it the key for a whole lease
 */
record SentToken(String key, HoldId token, Duration lease, boolean doubtful, boolean ready) {

	SentToken(String key, HoldId token, Duration lease, boolean doubtful) {
		this(key, token, lease, doubtful, false);
	}

	/** Not if the token may yet get the key for longer than these terms allow. */
	boolean suits(Mode mode, HoldPolicy terms) {
		return this.token.mode().equals(mode)
				&& !((this.doubtful || this.ready) && this.lease.compareTo(terms.lease()) > 0);
	}

	SentToken inDoubt() {
		return new SentToken(this.key, this.token, this.lease, true, this.ready);
	}

	SentToken readyFor(Duration asked) {
		return new SentToken(this.key, this.token, askingFor(asked).lease, this.doubtful, true);
	}

	SentToken askingFor(Duration asked) {
		return (asked.compareTo(this.lease) > 0) ? new SentToken(this.key, this.token, asked, this.doubtful, this.ready)
				: this;
	}

}
