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
	public static final Comparator<DefaultLease> RELEASE_ORDER = Comparator.comparing((lease) -> !lease.hasFailed());

	private CommitRules() {
	}

	/**
	 * Asks the store about the leases before a commit that writes. Once the result
	 * completes, each lease knows whether it is lost.
	 */
	public static CompletableFuture<?> confirm(Collection<DefaultLease> leases) {
		return CompletableFuture.allOf(leases.stream()
			.flatMap((lease) -> lease.holdsToConfirm().stream())
			.distinct()
			.map(Hold::confirm)
			.toArray(CompletableFuture[]::new));
	}

}
