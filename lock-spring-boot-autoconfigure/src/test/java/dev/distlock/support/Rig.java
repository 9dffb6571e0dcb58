package dev.distlock.support;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;

/** Owns what one test starts, and checks afterwards that no waiter or lease is left. */
public final class Rig implements AutoCloseable {

	/** Longer than any test should need, even on a busy machine. */
	public static final Duration PATIENCE = Duration.ofSeconds(40);

	private final Deque<AutoCloseable> owned = new ArrayDeque<>();

	private final ExecutorService threads = Executors.newCachedThreadPool();

	public static ConditionFactory eventually() {
		return Awaitility.await().pollDelay(Duration.ZERO).pollInterval(Duration.ofMillis(5)).atMost(PATIENCE);
	}

	public static List<String> with(List<String> settings, String... more) {
		return Stream.concat(settings.stream(), Stream.of(more)).toList();
	}

	public <T extends AutoCloseable> T own(T resource) {
		this.owned.push(resource);
		return resource;
	}

	public Instance start(Topology topology, String... settings) {
		return start(with(topology.settings(), settings));
	}

	public Instance start(List<String> settings, Class<?>... beans) {
		return own(new Instance(settings, (context) -> Stream.of(beans).forEach(context::register)));
	}

	public <T> Future<T> async(Callable<T> work) {
		return this.threads.submit(work);
	}

	/** Runs the work on that many threads at once, each with its number. */
	public void inParallel(int count, Numbered work) throws Exception {
		List<Future<Boolean>> running = new ArrayList<>();
		IntStream.range(0, count).forEach((number) -> running.add(async(() -> {
			work.run(number);
			return true;
		})));
		for (Future<Boolean> one : running) {
			one.get();
		}
	}

	@Override
	public void close() throws Exception {
		this.threads.shutdownNow();
		try {
			for (AutoCloseable resource : this.owned) {
				if (resource instanceof Instance instance) {
					instance.awaitIdle();
				}
			}
		}
		finally {
			while (!this.owned.isEmpty()) {
				this.owned.pop().close();
			}
		}
	}

	public interface Numbered {

		void run(int number) throws Exception;

	}

}
