package dev.distlock.sample.demo;

import java.time.Duration;

import dev.distlock.LockTemplate;
import dev.distlock.sample.demo.Timeline.State;

import org.springframework.stereotype.Service;

/** A job that can take longer than its lease, which renewal makes safe. */
@Service
class LongJob {

	private static final Duration LEASE = Duration.ofSeconds(2);

	private final LockTemplate locks;

	private final Timeline timeline;

	LongJob(LockTemplate locks, Timeline timeline) {
		this.locks = locks;
		this.timeline = timeline;
	}

	Report run(Call call, int leases) throws InterruptedException {
		this.timeline.add(call, State.WAITING, "asks for the lock");
		long asked = System.nanoTime();
		return this.locks.execute(call.lock().leaseTime(LEASE), (lease) -> {
			long waited = Duration.ofNanos(System.nanoTime() - asked).toMillis();
			this.timeline.add(call, State.HOLDING, "gets a lease of " + LEASE.toSeconds() + " s");
			for (int passed = 1; passed <= leases; passed++) {
				Thread.sleep(LEASE.toMillis());
				lease.ensureHeld();
				this.timeline.add(call, State.HOLDING,
						"still holds the lock after " + LEASE.multipliedBy(passed).toSeconds() + " s");
			}
			this.timeline.add(call, State.DONE, "finishes");
			return new Report(LEASE.toMillis(), LEASE.toMillis() * leases, waited);
		});
	}

	record Report(long leaseMillis, long workedMillis, long waitedMillis) {
	}

}
