package dev.distlock.internal.engine;

import java.util.List;

import dev.distlock.internal.store.AcquireOptions;
import dev.distlock.internal.store.CallerThread;

/**
 * A line's command that is on its way.
 *
 * @param asker the waiter that was first in the line
 * @param firstUse whether the token has never been sent before
 * @param further more permits of the key, or the asker's followers
 */
record Question(Waiter asker, SentToken sent, boolean firstUse, List<SentToken> further, long sentAt) {

	HoldPolicy policy() {
		return this.asker.terms;
	}

	AcquireOptions approach(boolean firstTry, boolean queue, boolean routine) {
		return new AcquireOptions(firstTry, queue, routine, this.asker.extras.fenced(),
				CallerThread.borrowToTake(this.sent.key()),
				this.further.isEmpty() ? List.of()
						: this.further.stream()
							.map((more) -> new AcquireOptions.Further(more.key(), more.token()))
							.toList());
	}

}
