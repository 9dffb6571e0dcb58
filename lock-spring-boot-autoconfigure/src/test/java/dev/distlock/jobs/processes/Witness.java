package dev.distlock.jobs.processes;

import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.Semaphore;

import dev.distlock.JobStatus;
import dev.distlock.LockAdmin;
import dev.distlock.jobs.processes.Note.Kind;

/** Notes what happens on one instance, whose scheduler has a single thread. */
final class Witness {

	private static final Duration STALL = Duration.ofMillis(300);

	private final Semaphore goOn = new Semaphore(0);

	private final Journal journal;

	private final String instance;

	private final Clock trueClock;

	private Instant callBegan;

	private Instant methodEnded;

	Witness(Journal journal, String instance, Clock trueClock) {
		this.journal = journal;
		this.instance = instance;
		this.trueClock = trueClock;
	}

	/** Surrounds all that the library does on the scheduler's thread. */
	void call(Runnable task) {
		this.callBegan = this.trueClock.instant();
		this.methodEnded = null;
		try {
			task.run();
		}
		finally {
			boolean ran = this.methodEnded != null;
			Instant now = noteStall(ran ? this.methodEnded : this.callBegan);
			this.journal.add(new Note(ran ? Kind.RUN : Kind.EMPTY_CALL, this.instance, this.callBegan, now));
		}
	}

	/** The body of a job that has a record. */
	void work(LockAdmin admin) {
		Instant start = noteStall(this.callBegan);
		JobStatus job = admin.jobs().get(0);
		boolean ours = job.lastRun() != null && job.lastRun().instance().equals(this.instance);
		work(start, ours ? job.lastRun().tick() : null, job.missedTick());
	}

	/** The body of any other scheduled method. */
	void work() {
		work(noteStall(this.callBegan), null, null);
	}

	private void work(Instant start, Instant tick, Instant missed) {
		this.journal.add(new Note(Kind.START, this.instance, this.callBegan, start, tick, missed));
		if (this.journal.takePause()) {
			this.journal.add(new Note(Kind.PAUSE, this.instance, this.callBegan, start, tick, missed));
			this.goOn.acquireUninterruptibly();
		}
		this.methodEnded = this.trueClock.instant();
	}

	void goOn() {
		this.goOn.release();
	}

	/** Notes each time that this process or the store is held up, until the shutdown. */
	void watchForStalls(Runnable askStore) {
		Thread thread = new Thread(() -> {
			Instant last = this.trueClock.instant();
			while (!Thread.currentThread().isInterrupted()) {
				try {
					Thread.sleep(50);
					askStore.run();
				}
				catch (InterruptedException ex) {
					return;
				}
				catch (RuntimeException slowOrClosed) {
					// Only the time that it took counts.
				}
				last = noteStall(last);
			}
		});
		thread.setDaemon(true);
		thread.start();
		Runtime.getRuntime().addShutdownHook(new Thread(thread::interrupt));
	}

	/** Returns the time. */
	private Instant noteStall(Instant since) {
		Instant now = this.trueClock.instant();
		if (now.isAfter(since.plus(STALL))) {
			this.journal.add(new Note(Kind.STALL, this.instance, since, now));
		}
		return now;
	}

}
