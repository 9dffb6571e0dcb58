package dev.distlock.jvm;

import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListSet;

import dev.distlock.DistributedLock;
import dev.distlock.support.ChildJvm;
import dev.distlock.support.Instance;
import reactor.blockhound.BlockHound;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** Locks from event loops under BlockHound, and answers what blocked them. */
public final class EventLoops {

	private EventLoops() {
	}

	public static void main(String[] settings) {
		Set<String> blocked = new ConcurrentSkipListSet<>();
		BlockHound.install((builder) -> builder.blockingMethodCallback((method) -> {
			if (blocked.add(method.getClassName() + "." + method.getName().replaceAll("sleep.*", "sleep"))) {
				new Error(method.toString()).printStackTrace(System.out);
			}
		}));
		try (Instance first = start(settings); Instance second = start(settings)) {
			Long calls = Flux.range(0, 2000)
				.flatMap((number) -> Mono
					.defer(() -> ((number % 2 == 0) ? first : second).bean(Service.class).call(number % 7))
					.subscribeOn(Schedulers.parallel()), 64)
				.count()
				.block();
			// Shows that the detector works.
			Mono.fromCallable(() -> {
				Thread.sleep(1);
				return true;
			}).subscribeOn(Schedulers.parallel()).block();
			ChildJvm.answer(calls + " calls, blocked in " + blocked);
		}
	}

	private static Instance start(String[] settings) {
		return new Instance(List.of(settings), (context) -> context.register(Service.class));
	}

	static class Service {

		@DistributedLock(key = "#id", waitTime = "30s", fenced = true)
		Mono<Long> call(int id) {
			return Mono.delay(Duration.ofMillis(1));
		}

	}

}
