package dev.distlock.kotlin

import dev.distlock.DistributedLock
import kotlinx.coroutines.delay
import org.springframework.scheduling.annotation.Scheduled

open class SuspendingJob {

	private var runs = 0

	/** Only its first run succeeds, and each ends on another thread. */
	@Scheduled(cron = "@daily")
	@DistributedLock(name = "job")
	open suspend fun run() {
		delay(20)
		check(++runs == 1)
	}

}
