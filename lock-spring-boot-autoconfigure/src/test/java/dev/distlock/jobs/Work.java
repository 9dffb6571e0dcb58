package dev.distlock.jobs;

import dev.distlock.LockAdmin;

import org.springframework.beans.factory.annotation.Autowired;

/** The base of the test's jobs. */
abstract class Work {

	@Autowired
	Diary diary;

	@Autowired
	LockAdmin admin;

	/**
	 * Notes the run of this class's job, as its record has it. Returns how many there
	 * are.
	 */
	int note() {
		return note("");
	}

	int note(String partOfSchedule) {
		this.diary.threads.add(Thread.currentThread());
		this.diary.runs.add(this.admin.jobs()
			.stream()
			.filter((job) -> job.method().startsWith(getClass().getName() + ".")
					&& job.schedule().contains(partOfSchedule))
			.findFirst()
			.orElseThrow()
			.lastRun());
		return this.diary.runs.size();
	}

	void noteAndPause() {
		note();
		this.diary.resumed.join();
	}

}
