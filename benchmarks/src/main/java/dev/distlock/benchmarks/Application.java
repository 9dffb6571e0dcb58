package dev.distlock.benchmarks;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

import dev.distlock.LockRequest;
import dev.distlock.LockTemplate;
import dev.distlock.internal.autoconfigure.DistributedLockAutoConfiguration;

import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.autoconfigure.context.LifecycleAutoConfiguration;
import org.springframework.boot.autoconfigure.context.PropertyPlaceholderAutoConfiguration;
import org.springframework.boot.autoconfigure.ssl.SslAutoConfiguration;
import org.springframework.boot.data.redis.autoconfigure.DataRedisAutoConfiguration;
import org.springframework.boot.test.util.TestPropertyValues;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;

/**
 * Drives distlock through its auto-configuration, settings and public API only, so that
 * the {@link Baseline} can link this same code with another version.
 */
public final class Application implements Locks {

	private final AnnotationConfigApplicationContext context = new AnnotationConfigApplicationContext();

	private final LockTemplate locks;

	public Application(List<String> settings, List<Class<?>> beans) {
		this.context.setClassLoader(Application.class.getClassLoader());
		TestPropertyValues.of("spring.lifecycle.timeout-per-shutdown-phase=200ms").and(settings).applyTo(this.context);
		beans.forEach(this.context::register);
		this.context.register(Starter.class);
		this.context.refresh();
		this.locks = this.context.getBean(LockTemplate.class);
	}

	@Override
	public void run(String key, Runnable work) {
		this.locks.executeWithoutResult(LockRequest.of(key), (lease) -> work.run());
	}

	@Override
	public CompletableFuture<Hold> acquireAsync(String key, Duration wait) {
		return this.locks.acquireAsync(LockRequest.of(key).waitTime(wait))
			.thenApply((lease) -> new Hold(lease::isHeld, lease::closeAsync));
	}

	/** An overloaded instance must not hang the run. */
	@Override
	public void close() {
		CompletableFuture.runAsync(this.context::close).orTimeout(1, TimeUnit.MINUTES).exceptionally((failure) -> {
			System.err.println("An instance did not close: " + failure);
			return null;
		}).join();
	}

	@ImportAutoConfiguration({ PropertyPlaceholderAutoConfiguration.class, LifecycleAutoConfiguration.class,
			SslAutoConfiguration.class, AopAutoConfiguration.class, DataRedisAutoConfiguration.class,
			DistributedLockAutoConfiguration.class })
	static class Starter {

	}

}
