package dev.distlock.jobs;

import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;

import dev.distlock.JobStatus;

import static dev.distlock.support.Rig.eventually;

/** Notes the runs of the jobs of all instances, and lets a test hold them up. */
final class Diary {

	final List<JobStatus.Run> runs = new CopyOnWriteArrayList<>();

	final List<Thread> threads = new CopyOnWriteArrayList<>();

	/** A job that pauses goes on once this is complete. */
	final CompletableFuture<Boolean> resumed = new CompletableFuture<>();

	void awaitRuns(int count) {
		eventually().until(() -> this.runs.size() >= count);
	}

	List<Instant> ticks() {
		return this.runs.stream().map(JobStatus.Run::tick).toList();
	}

}
