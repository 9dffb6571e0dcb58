package dev.distlock.sample;

import java.time.Duration;

import dev.distlock.DistributedLock;

import org.springframework.stereotype.Service;

/** Jobs, each of which runs on one instance at a time. */
@Service
class Jobs {

	@DistributedLock(name = "job", key = "#bizCode", waitTime = "0")
	public void run(String bizCode, Duration duration) throws InterruptedException {
		Thread.sleep(duration.toMillis());
	}

}
