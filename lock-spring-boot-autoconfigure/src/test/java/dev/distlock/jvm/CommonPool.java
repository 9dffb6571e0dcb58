package dev.distlock.jvm;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.stream.Stream;

import dev.distlock.Lease;
import dev.distlock.LockAdmin;
import dev.distlock.LockRequest;
import dev.distlock.support.ChildJvm;
import dev.distlock.support.Instance;
import dev.distlock.support.Rig;

import org.springframework.data.redis.core.StringRedisTemplate;

/** Runs the scenarios that it is told on the common fork/join pool. */
public final class CommonPool {

	private static final LockRequest KEY = LockRequest.of("key").waitTime(Duration.ofSeconds(5));

	private final AtomicInteger inside = new AtomicInteger();

	private final AtomicInteger overlaps = new AtomicInteger();

	private final AtomicInteger calls = new AtomicInteger();

	private final Instance app;

	private CommonPool(Instance app) {
		this.app = app;
	}

	public static void main(String[] settings) throws Exception {
		try (Rig rig = new Rig()) {
			Instance app = rig.start(List.of(settings)).warmedUp();
			new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8)).lines()
				.forEach((scenario) -> ChildJvm.answer(new CommonPool(app).run(scenario)));
		}
	}

	private String run(String scenario) {
		return switch (scenario) {
			case "lock" -> waitBesideAQueuedTask(() -> this.app.locks().acquire("free").close());
			case "inspect" -> waitBesideAQueuedTask(() -> this.app.bean(LockAdmin.class).inspect("free"));
			case "own-wait" -> waitBesideAQueuedTask(() -> this.app.bean(StringRedisTemplate.class).hasKey("any"));
			default -> fanOut();
		};
	}

	private String waitBesideAQueuedTask(Runnable wait) {
		for (int round = 0; round < 50; round++) {
			CompletableFuture.supplyAsync(() -> locked(() -> {
				CompletableFuture<?> queued = CompletableFuture.supplyAsync(() -> locked(() -> true));
				wait.run();
				return queued;
			})).thenCompose((queued) -> queued).exceptionally((busy) -> null).join();
		}
		return this.overlaps + " overlaps in " + this.calls + " calls";
	}

	private <T> T locked(Supplier<T> work) {
		return this.app.locks().execute(KEY, (lease) -> {
			this.calls.incrementAndGet();
			this.overlaps.addAndGet(Math.min(1, this.inside.getAndIncrement()));
			try {
				return work.get();
			}
			finally {
				this.inside.decrementAndGet();
			}
		});
	}

	private String fanOut() {
		Lease first = this.app.locks().acquire(KEY);
		CompletableFuture<?> all = CompletableFuture.completedFuture(true)
			.thenComposeAsync((start) -> CompletableFuture
				.allOf(Stream.generate(() -> CompletableFuture.supplyAsync(() -> locked(() -> true)))
					.limit(12)
					.toArray(CompletableFuture[]::new)));
		this.app.awaitWaiters(12);
		first.close();
		all.exceptionally((busy) -> null).join();
		return this.calls + " ran";
	}

}
