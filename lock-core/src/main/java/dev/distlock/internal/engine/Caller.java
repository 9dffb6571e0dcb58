package dev.distlock.internal.engine;

import java.time.Duration;

import dev.distlock.internal.support.Timer;
import org.jspecify.annotations.Nullable;

/**
 * Who has asked for one or several keys, as an operator sees it. A caller is also a
 * watcher of each key that it holds.
 */
public class Caller implements Watcher {

	private final Thread thread = Thread.currentThread();

	private final String label;

	private final boolean leader;

	private final @Nullable String traceId;

	private final Duration warnAfter;

	private final Timer timer;

	private volatile @Nullable Thread worker;

	private volatile boolean knowsOfAHolder;

	/** This object's monitor guards the fields from here on. */
	private long holdingSince;

	private boolean holding;

	private boolean warned;

	public Caller(String label, boolean leader, @Nullable String traceId, Duration warnAfter, Timer timer) {
		this.label = label;
		this.leader = leader;
		this.traceId = traceId;
		this.warnAfter = warnAfter;
		this.timer = timer;
	}

	/** Returns the lock's name or method. */
	public String label() {
		return this.label;
	}

	/** Whether it stands for leader, and so waits and holds for long by design. */
	public boolean isLeader() {
		return this.leader;
	}

	@Override
	public @Nullable String traceId() {
		return this.traceId;
	}

	/**
	 * Returns the name of the thread that asked, or the id of a virtual one with none.
	 */
	public String threadName() {
		String name = this.thread.getName();
		return name.isEmpty() ? "#" + this.thread.getId() : name;
	}

	/** Returns the thread that asked. */
	public Thread thread() {
		return this.thread;
	}

	/** Returns the thread that must get on before the keys can be released, if any. */
	public @Nullable Thread worker() {
		return this.worker;
	}

	public void workOn(@Nullable Thread worker) {
		this.worker = worker;
	}

	/** Whether the store failed this caller while the key was last known to be held. */
	public boolean knowsOfAHolder() {
		return this.knowsOfAHolder;
	}

	void learnOfAHolder() {
		this.knowsOfAHolder = true;
	}

	synchronized void granted() {
		if (!this.holding) {
			this.holding = true;
			this.holdingSince = this.timer.now();
		}
	}

	/** Returns the time since it got its first key. */
	public synchronized Duration age() {
		return Duration.ofNanos(this.timer.now() - this.holdingSince);
	}

	/** Returns true once, when it has held for its {@code warn-after}. */
	public synchronized boolean becomesOverdue() {
		boolean due = !this.warned && !this.warnAfter.isZero() && age().compareTo(this.warnAfter) >= 0;
		this.warned |= due;
		return due;
	}

	/** A caller with several keys is told once for each. */
	@Override
	public void lost() {
	}

}
