package dev.distlock.jvm;

import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;

import dev.distlock.LockRequest;
import dev.distlock.LockTemplate;
import dev.distlock.support.ChildJvm;
import dev.distlock.support.Rig;

import static dev.distlock.support.Rig.PATIENCE;

/** Increments ten counters from 5,000 virtual threads, and answers their sum. */
public final class VirtualThreads {

	private VirtualThreads() {
	}

	public static void main(String[] settings) throws Exception {
		ExecutorService threads = (ExecutorService) Executors.class.getMethod("newVirtualThreadPerTaskExecutor")
			.invoke(null);
		int[] counters = new int[10];
		try (Rig rig = new Rig()) {
			LockTemplate locks = rig.start(List.of(settings)).locks();
			threads.invokeAll(IntStream.range(0, 5000)
				.<Callable<Integer>>mapToObj((number) -> () -> locks
					.execute(LockRequest.of("key" + number % 10).waitTime(PATIENCE), (lease) -> {
						int read = counters[number % 10];
						Thread.sleep(1);
						counters[number % 10] = read + 1;
						return read;
					}))
				.toList());
		}
		ChildJvm.answer(IntStream.of(counters).sum());
	}

}
