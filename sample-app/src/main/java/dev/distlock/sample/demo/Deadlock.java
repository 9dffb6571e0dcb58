package dev.distlock.sample.demo;

import java.time.Duration;

import dev.distlock.LockAdmin;
import dev.distlock.LockBusyException;
import dev.distlock.LockRequest;
import dev.distlock.LockTemplate;
import dev.distlock.sample.demo.Timeline.State;
import org.jspecify.annotations.Nullable;

import org.springframework.stereotype.Service;

/**
 * Two callers that nest two locks in opposite orders. Only a wait time ends that. The
 * cure is to ask for both keys in one request, which sorts them.
 */
@Service
class Deadlock {

	/** For a rival that never comes. */
	private static final Duration LONGEST_RENDEZVOUS = Duration.ofSeconds(20);

	private static final Duration POLL = Duration.ofMillis(50);

	private final LockTemplate locks;

	private final LockAdmin admin;

	private final Timeline timeline;

	Deadlock(LockTemplate locks, LockAdmin admin, Timeline timeline) {
		this.locks = locks;
		this.admin = admin;
		this.timeline = timeline;
	}

	Outcome nest(Call call, Duration waitTime) throws InterruptedException {
		boolean first = call.caller().equals("1");
		String outer = first ? "x" : "y";
		String inner = first ? "y" : "x";
		try {
			this.locks.executeWithoutResult(lock(call, outer), (held) -> {
				this.timeline.add(call, State.HOLDING, "gets " + outer);
				awaitHolder(call, inner);
				this.timeline.add(call, State.WAITING,
						"keeps %s, and waits up to %d s for %s".formatted(outer, waitTime.toSeconds(), inner));
				this.locks.executeWithoutResult(lock(call, inner).waitTime(waitTime),
						(both) -> this.timeline.add(call, State.HOLDING, "gets " + inner + " too"));
			});
		}
		catch (LockBusyException ex) {
			this.timeline.add(call, State.REFUSED, "gives up with LockBusyException: " + ex.getMessage());
			return new Outcome(ex.getMessage());
		}
		this.timeline.add(call, State.DONE, "finishes");
		return new Outcome(null);
	}

	/** Without this rendezvous, the faster caller would just take both locks. */
	private void awaitHolder(Call call, String part) throws InterruptedException {
		long start = System.nanoTime();
		while (this.admin.inspect(Call.LOCK + ":" + key(call, part)).holders().isEmpty()
				&& System.nanoTime() - start < LONGEST_RENDEZVOUS.toNanos()) {
			Thread.sleep(POLL.toMillis());
		}
	}

	private static LockRequest lock(Call call, String part) {
		return LockRequest.of(key(call, part)).name(Call.LOCK);
	}

	private static String key(Call call, String part) {
		return call.id() + ":" + part;
	}

	/**
	 * How a caller ended.
	 *
	 * @param busy why it gave up, if it did
	 */
	record Outcome(@Nullable String busy) {
	}

}
