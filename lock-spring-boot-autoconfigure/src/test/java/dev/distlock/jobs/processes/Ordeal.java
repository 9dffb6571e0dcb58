package dev.distlock.jobs.processes;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.function.Function;

import dev.distlock.chaos.Versions;
import dev.distlock.jobs.processes.Note.Kind;
import dev.distlock.support.RedisServer;
import dev.distlock.support.Rig;

/** Three processes with a job that is due every second, and what can befall them. */
final class Ordeal {

	/** Two seconds apart, and no whole number of ticks from the store's clock. */
	private static final List<Duration> AHEAD = List.of(Duration.ofMillis(-700), Duration.ofMillis(400),
			Duration.ofMillis(1300));

	/** The first tick that is judged. */
	final Instant first;

	private final Workers workers;

	Ordeal(Rig rig, Path directory, Class<?> bean, Function<Duration, Skew> skew) throws InterruptedException {
		List<String> settings = Rig.with(rig.own(new RedisServer()).settings(), "job.cron=* * * * * *");
		this.workers = rig
			.own(new Workers(directory, bean, settings, (number) -> skew.apply(AHEAD.get(number)), new Versions(null)));
		this.workers.start(0, 1, 2);
		this.first = Verdict.tickOf(this.workers.awaitRun());
	}

	/** Their calls come late, once another instance has run those ticks. */
	void blockSchedulers(int ticks, int... numbers) throws InterruptedException {
		for (int number : numbers) {
			this.workers.ask(number, "block");
		}
		for (int i = 0; i < ticks; i++) {
			this.workers.awaitRun();
		}
		for (int number : numbers) {
			this.workers.ask(number, "unblock");
		}
	}

	/** Makes a run last until just after the next tick. */
	void overrun() throws IOException, InterruptedException {
		Note run = this.workers.pauseNextRun();
		Workers.awaitTime(Verdict.tickOf(run).plusMillis(1200));
		this.workers.ask(Workers.numberOf(run), "go-on");
	}

	/** Returns the number of the instance, once another has taken its place. */
	int killDuringRun() throws IOException, InterruptedException {
		Note run = this.workers.pauseNextRun();
		int number = Workers.numberOf(run);
		this.workers.kill(number);
		this.workers.journal
			.add(new Note(Kind.DEAD_LEASE, run.instance(), run.from(), Instant.now().plus(Workers.LEASE)));
		this.workers.start(number);
		return number;
	}

	/** Another's run shows that it holds nothing, so its death excuses no tick. */
	void killBetweenRuns(int number) throws InterruptedException {
		this.workers.ask(number, "block");
		this.workers.awaitRun();
		this.workers.kill(number);
		this.workers.start(number);
	}

	void restart(int number) throws InterruptedException {
		this.workers.stop(number);
		this.workers.start(number);
	}

	/** Judges the ticks up to the next one that runs. */
	Verdict end() throws InterruptedException {
		return endAt(Verdict.tickOf(this.workers.awaitRun()));
	}

	Verdict endAt(Instant last) throws InterruptedException {
		Workers.awaitTime(last);
		this.workers.await(Kind.START, (run) -> !Verdict.tickOf(run).isBefore(last));
		// Each call that is under way has yet to be noted.
		this.workers.stopAll();
		Verdict verdict = new Verdict(this.workers.journal.all(), this.first, last);
		System.out.println("Jobs: " + verdict);
		return verdict;
	}

}
