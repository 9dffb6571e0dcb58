package dev.distlock.failover;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

import dev.distlock.Lease;
import dev.distlock.LockLostException;
import dev.distlock.LockTemplate;
import dev.distlock.LockUnavailableException;
import dev.distlock.support.Rig;

/**
 * Instances that go on asking for new keys, and keep every key that they get. They all
 * ask for the same keys, so a lock that Redis forgets soon has a second holder.
 */
final class Hoard implements AutoCloseable {

	private static final long PAUSE_MILLIS = 100;

	private final ScheduledExecutorService threads = Executors.newScheduledThreadPool(8);

	private final Map<String, Lease> holders = new ConcurrentHashMap<>();

	private final Queue<Lease> leases = new ConcurrentLinkedQueue<>();

	private final Queue<String> overlaps = new ConcurrentLinkedQueue<>();

	private final long began = System.nanoTime();

	void add(LockTemplate locks) {
		this.threads.scheduleWithFixedDelay(() -> {
			long round = TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - this.began) / PAUSE_MILLIS;
			take(locks, "key" + round);
		}, 0, PAUSE_MILLIS, TimeUnit.MILLISECONDS);
	}

	/** Returns false if the lock is unavailable. */
	boolean take(LockTemplate locks, String key) {
		try {
			locks.tryAcquire(key, Duration.ZERO).ifPresent((lease) -> {
				this.leases.add(lease);
				Lease earlier = this.holders.put(key, lease);
				if (earlier != null && earlier.isHeld()) {
					this.overlaps.add(key + " has two holders");
				}
			});
			return true;
		}
		catch (LockUnavailableException ex) {
			return false;
		}
	}

	int size() {
		return this.leases.size();
	}

	boolean hasLostNone() {
		return this.leases.stream().allMatch(Lease::isHeld);
	}

	/**
	 * Has the instance try every key. A holder that learnt in time that its key had gone
	 * counts too, since its work would have overlapped with a rival's.
	 */
	List<String> overlaps(LockTemplate rival) throws InterruptedException {
		stop();
		this.holders.keySet().forEach((key) -> Rig.eventually().until(() -> take(rival, key)));
		release();
		return List.copyOf(this.overlaps);
	}

	private void stop() throws InterruptedException {
		this.threads.shutdown();
		this.threads.awaitTermination(1, TimeUnit.MINUTES);
	}

	private void release() {
		for (Lease lease = this.leases.poll(); lease != null; lease = this.leases.poll()) {
			try {
				lease.close();
			}
			catch (LockLostException ex) {
				if (ex.getMessage().contains("lost in a failover")) {
					this.overlaps.add(ex.getMessage());
				}
			}
		}
	}

	@Override
	public void close() throws InterruptedException {
		stop();
		release();
	}

}
