package dev.distlock.jvm;

import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

import dev.distlock.DistributedLock;
import dev.distlock.JobStatus;
import dev.distlock.LockAdmin;
import dev.distlock.support.ChildJvm;
import dev.distlock.support.Instance;
import reactor.core.publisher.Mono;

import org.springframework.context.annotation.AdviceMode;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.annotation.Scheduled;

import static dev.distlock.support.Rig.eventually;

/**
 * Schedules the job that the setting {@code job} names, and answers how its run has
 * ended.
 */
public final class LoneJob {

	private LoneJob() {
	}

	public static void main(String[] settings) throws Exception {
		String name = Stream.of(settings).filter((setting) -> setting.startsWith("job=")).findFirst().orElseThrow();
		Class<?> type = Class.forName(LoneJob.class.getName() + "$" + name.substring("job=".length()));
		try (Instance app = new Instance(List.of(settings), (context) -> context.register(type))) {
			Optional<JobStatus> job = eventually().until(() -> app.bean(LockAdmin.class)
				.jobs()
				.stream()
				.filter((one) -> one.scheduledHere() && one.lastRun() != null && one.lastRun().end() != null)
				.findFirst(), Optional::isPresent);
			ChildJvm.answer(job.get().lastRun().outcome());
		}
		catch (RuntimeException ex) {
			ChildJvm.answer(NestedExceptionUtils.getMostSpecificCause(ex));
		}
	}

	@EnableScheduling
	static class Blocking {

		@Scheduled(fixedRateString = "1h")
		@DistributedLock(name = "job")
		Object run() {
			return "a result that might be a publisher";
		}

	}

	/** Spring schedules it only in an application that has no Reactive Streams. */
	@EnableScheduling
	static class FailingFuture {

		@Scheduled(fixedRateString = "1h")
		@DistributedLock(name = "job")
		CompletableFuture<Long> run() {
			return CompletableFuture.supplyAsync(() -> {
				throw new IllegalStateException("only the future has this");
			});
		}

	}

	@EnableScheduling
	static class FailingPublisher {

		@Scheduled(fixedRateString = "1h")
		@DistributedLock(name = "job")
		Mono<Long> run() {
			return Mono.error(new IllegalStateException("only the subscriber sees this"));
		}

	}

	@EnableScheduling
	@EnableAsync(mode = AdviceMode.ASPECTJ)
	static class WovenAsync {

		@Async
		@Scheduled(fixedRateString = "1h")
		@DistributedLock(name = "job")
		void run() {
		}

	}

}
