package dev.distlock.internal.transaction;

import java.util.Collection;
import java.util.Comparator;
import java.util.concurrent.CompletableFuture;

import dev.distlock.internal.engine.Hold;
import dev.distlock.internal.lease.DefaultLease;

/** The rules that blocking and reactive transactions share. */
public final class CommitRules {

	/**
	 * Failed leases come first. A key's last release decides whether its minimum hold
	 * applies, and one success is enough for that.
	 */
	public static final Comparator<DefaultLease> RELEASE_ORDER = Comparator
		.comparing((lease) -> !lease.state().hasFailed());

	private CommitRules() {
	}

	/**
	 * Asks the store about the leases before a commit that writes. Once the result
	 * completes, each lease knows whether it is lost. The commit guard asks the database
	 * instead, for its own keys.
	 */
	public static CompletableFuture<?> confirm(Collection<DefaultLease> leases) {
		return CompletableFuture.allOf(leases.stream()
			.flatMap((lease) -> lease.holds().stream().filter((hold) -> !lease.optionsOf(hold.key()).guardCommit()))
			.distinct()
			.map(Hold::confirm)
			.toArray(CompletableFuture[]::new));
	}

}
