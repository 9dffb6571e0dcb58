package dev.distlock.jvm;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.util.List;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;

import dev.distlock.DistributedLock;
import dev.distlock.internal.aop.AdviceMode;
import dev.distlock.internal.aop.LockInterceptor;
import dev.distlock.internal.aop.StartupCheck;
import dev.distlock.support.ChildJvm;
import dev.distlock.support.Instance;
import dev.distlock.support.Rig;
import reactor.core.publisher.Mono;

import org.springframework.beans.factory.support.DefaultListableBeanFactory;
import org.springframework.context.annotation.Bean;
import org.springframework.core.task.SimpleAsyncTaskExecutor;
import org.springframework.core.task.TaskExecutor;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;

/** Calls the bean that the setting {@code bean} names, and answers what it held. */
public final class Weaving {

	static volatile Supplier<String> held;

	private Weaving() {
	}

	public static void main(String[] settings) throws Exception {
		boolean woven = List.of(settings).contains("bean=Woven");
		try (Instance app = new Instance(Rig.with(List.of(settings), "distributed-lock.wait-time=20s"),
				(context) -> context.register(woven ? Woven.class : Proxied.class))) {
			// A later context that uses proxies must not turn weaving off.
			new StartupCheck(new DefaultListableBeanFactory(),
					new LockInterceptor(new DefaultListableBeanFactory(), AdviceMode.PROXY));
			StringRedisTemplate redis = app.bean(StringRedisTemplate.class);
			// Only locks: the library's own keys come and go in the background.
			held = () -> new TreeSet<>(redis.keys("lock:[^~]*")).toString().replaceAll("lock:|,", "");
			ChildJvm.answer(woven ? app.bean(Woven.class).callItself() : app.bean(Proxied.class).call().get());
		}
		catch (RuntimeException ex) {
			ChildJvm.answer(ex);
		}
	}

	@Retention(RetentionPolicy.RUNTIME)
	@DistributedLock(name = "composed")
	@interface Composed {

	}

	@EnableAsync(mode = org.springframework.context.annotation.AdviceMode.ASPECTJ)
	static class Woven {

		@Bean
		TaskExecutor taskExecutor() {
			return new SimpleAsyncTaskExecutor();
		}

		String callItself() {
			CompletableFuture<String> later = new CompletableFuture<>();
			String first = composed() + " " + statically() + " " + deferred().block();
			async(later);
			return first + " " + later.join();
		}

		@Async
		@DistributedLock(name = "async")
		void async(CompletableFuture<String> result) {
			// Long enough for a lock around the mere submission to be gone.
			LockSupport.parkNanos(300_000_000);
			result.complete(held.get());
		}

		@Composed
		String composed() {
			return privately();
		}

		@DistributedLock(name = "private")
		private String privately() {
			return held.get();
		}

		@DistributedLock(name = "static")
		@DistributedLock(name = "twice")
		static String statically() {
			return held.get();
		}

		@DistributedLock(name = "deferred")
		Mono<String> deferred() {
			return Mono.fromSupplier(held);
		}

	}

	static class Proxied {

		/** It does not re-enter, so a second interception would wait for the first. */
		@DistributedLock(name = "once")
		CompletableFuture<String> call() {
			return CompletableFuture.completedFuture(held.get());
		}

	}

}
