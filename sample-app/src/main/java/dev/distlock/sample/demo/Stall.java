package dev.distlock.sample.demo;

import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

import dev.distlock.Lease;
import dev.distlock.LockLostException;
import dev.distlock.LockTemplate;
import dev.distlock.sample.demo.Timeline.State;

import org.springframework.stereotype.Service;

/** A holder that stalls past its lease and then writes, and the one that overtakes it. */
@Service
class Stall {

	/** Ends the lease, as a pause of the whole process would by stopping renewal. */
	private static final Duration MAX_HOLD = Duration.ofSeconds(2);

	private static final Duration STALL_AFTER_LOSS = Duration.ofSeconds(3);

	private static final Duration WORK = Duration.ofSeconds(1);

	private final LockTemplate locks;

	private final FencedResource resource;

	private final Timeline timeline;

	Stall(LockTemplate locks, FencedResource resource, Timeline timeline) {
		this.locks = locks;
		this.resource = resource;
		this.timeline = timeline;
	}

	Write writeLate(Call call) throws InterruptedException {
		this.timeline.add(call, State.WAITING, "asks for the lock");
		Lease lease = this.locks.acquire(call.lock().fenced().maxHoldTime(MAX_HOLD));
		try {
			long token = lease.fencingToken();
			this.timeline.add(call, State.HOLDING, "gets token " + token + ", and stalls");
			CountDownLatch lost = new CountDownLatch(1);
			lease.onLost(lost::countDown);
			if (lost.await(MAX_HOLD.toMillis() * 2, TimeUnit.MILLISECONDS)) {
				this.timeline.add(call, State.UNLOCKED, "loses the lock, still stalled");
			}
			Thread.sleep(STALL_AFTER_LOSS.toMillis());
			// No ensureHeld(): a real pause can come between that check and the write.
			return write(call, token, "stale");
		}
		finally {
			closeLost(lease);
		}
	}

	Write writeOnTime(Call call) throws InterruptedException {
		this.timeline.add(call, State.WAITING, "asks for the lock");
		return this.locks.execute(call.lock().fenced(), (lease) -> {
			this.timeline.add(call, State.HOLDING, "gets token " + lease.fencingToken());
			Thread.sleep(WORK.toMillis());
			return write(call, lease.fencingToken(), "fresh");
		});
	}

	private Write write(Call call, long token, String value) {
		boolean accepted = this.resource.write(call.id(), token, value);
		this.timeline.add(call, accepted ? State.DONE : State.REFUSED,
				"writes \"%s\": %s".formatted(value, accepted ? "accepted" : "refused, its token is too old"));
		return new Write(Long.toString(token), accepted, this.resource.read(call.id()));
	}

	private static void closeLost(Lease lease) {
		try {
			lease.close();
		}
		catch (LockLostException expected) {
			// The loss is this scenario's point, and is on the timeline already.
		}
	}

	/** The token is text because JavaScript's numbers do not hold every long. */
	record Write(String token, boolean accepted, String stored) {
	}

}
