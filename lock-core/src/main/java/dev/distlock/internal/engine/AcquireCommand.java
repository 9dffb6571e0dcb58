package dev.distlock.internal.engine;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

import dev.distlock.internal.store.AcquireOptions;
import dev.distlock.internal.store.AcquireResult;
import dev.distlock.internal.store.Mode;
import org.jspecify.annotations.Nullable;

/**
 * One request to the store for a key.
 *
 * @param asker the waiter that was first when it was made, and whose policy it has
 * @param further what it takes with the key if it can: the asker's other keys, or more
 * permits
 */
record AcquireCommand(Waiter asker, SentId sentId, List<SentId> further, AcquireOptions options, long sentAt) {

	private static final int MOST_FURTHER_PERMITS = 100;

	/**
	 * Makes the command for the first waiter.
	 * @param previous the id that stands for the waiters in the store, which is used
	 * again if it can be
	 */
	static AcquireCommand forHead(EngineContext context, WaiterQueue waiters, @Nullable SentId previous,
			Reason reason) {
		Waiter asker = waiters.head();
		HoldRequest request = asker.request;
		Duration lease = request.policy().lease();
		Mode mode = waiters.modeToAskFor();
		SentId reusable = (previous != null && previous.canBeUsedFor(mode, lease)) ? previous : null;
		SentId sent = (reusable != null) ? reusable.askingFor(lease) : context.newId(request.key(), mode, lease);

		boolean firstTry = reason == Reason.FIRST_CALLER && request.policy().allowsFirstTry();
		List<String> furtherKeys = firstTry ? request.keys().subList(1, request.keys().size())
				: (reason == Reason.MORE_PERMITS_LIKELY) ? permitsWantedBehind(asker, waiters) : List.of();
		List<SentId> further = new ArrayList<>(furtherKeys.size());
		List<AcquireOptions.Further> toTake = new ArrayList<>(furtherKeys.size());
		for (String key : furtherKeys) {
			SentId more = context.newId(key, request.policy().mode(), lease);
			further.add(more);
			toTake.add(new AcquireOptions.Further(key, more.id()));
		}

		boolean stayInQueue = waiters.overdue().size() < waiters.all().size();
		boolean routine = reason == Reason.POLL && reusable != null && waiters.overdue().isEmpty();
		AcquireOptions options = new AcquireOptions(firstTry, stayInQueue, routine, request.fenced(),
				firstTry && request.mayBlock(), toTake, context.crowd().keys());
		return new AcquireCommand(asker, sent, further, options, context.now());
	}

	/** Returns the key once for each further permit to ask for. */
	private static List<String> permitsWantedBehind(Waiter asker, WaiterQueue waiters) {
		Mode mode = asker.policy().mode();
		return waiters.all()
			.stream()
			.skip(1)
			.limit(mode.isPermit() ? Math.min(MOST_FURTHER_PERMITS, mode.capacity() - 1) : 0)
			.takeWhile((waiter) -> waiter.policy().equals(asker.policy()))
			.map((waiter) -> waiter.request.key())
			.toList();
	}

	HoldPolicy policy() {
		return this.asker.policy();
	}

	/** Returns all the ids that hold a key by that answer. */
	List<SentId> idsOf(AcquireResult.Won won) {
		return Stream.concat(Stream.of(this.sentId), this.further.stream().limit(won.further())).toList();
	}

	/** Why the store is asked now, which decides how it is asked. */
	enum Reason {

		/**
		 * Nobody here held or awaited the key, so it is probably free. Such a command is
		 * sent by the asker's own thread.
		 */
		FIRST_CALLER,

		/**
		 * The last command won a permit. One round trip for each permit would outlast the
		 * waits of a long queue, so this one asks for several.
		 */
		MORE_PERMITS_LIKELY,

		/**
		 * The poll timer has fired. Unlike a wake-up, this is no sign that the key is
		 * free, so the store may batch the command.
		 */
		POLL,

		/** A wake-up, a release here, a retry or a waiter's last try. */
		OTHER

	}

}
