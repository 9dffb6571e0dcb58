package dev.distlock.support;

import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;

import dev.distlock.LockAdmin;
import dev.distlock.LockRequest;
import dev.distlock.LockTemplate;
import dev.distlock.internal.autoconfigure.DistributedLockAutoConfiguration;
import dev.distlock.internal.engine.LockEngine;
import dev.distlock.internal.store.Inspector;
import org.slf4j.bridge.SLF4JBridgeHandler;

import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.autoconfigure.context.LifecycleAutoConfiguration;
import org.springframework.boot.autoconfigure.context.PropertyPlaceholderAutoConfiguration;
import org.springframework.boot.autoconfigure.ssl.SslAutoConfiguration;
import org.springframework.boot.data.redis.autoconfigure.DataRedisAutoConfiguration;
import org.springframework.boot.test.util.TestPropertyValues;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;

import static dev.distlock.support.Rig.eventually;

/** One instance of an application, with a client and connections of its own. */
public final class Instance implements AutoCloseable {

	static {
		// As SpringApplication does.
		SLF4JBridgeHandler.removeHandlersForRootLogger();
		SLF4JBridgeHandler.install();
	}

	private final AnnotationConfigApplicationContext context = Boolean.getBoolean("distlock.test.keep-caches")
			? new CacheKeepingContext() : new AnnotationConfigApplicationContext();

	private final LockEngine engine;

	private final LockTemplate locks;

	/** Later settings win. */
	public Instance(List<String> settings, Consumer<AnnotationConfigApplicationContext> beans) {
		TestPropertyValues.of("spring.lifecycle.timeout-per-shutdown-phase=200ms").and(settings).applyTo(this.context);
		beans.accept(this.context);
		this.context.register(Starter.class);
		this.context.refresh();
		this.engine = bean(LockEngine.class);
		this.locks = bean(LockTemplate.class);
	}

	/** Returns once it is connected, and has its scripts loaded. */
	public Instance warmedUp() {
		// A first lock that had to wait for the connection could last long enough to be
		// reported.
		bean(Inspector.class).quorum().join();
		this.locks.acquire(LockRequest.of("warm-up").waitTime(Rig.PATIENCE)).close();
		return this;
	}

	public ApplicationContext context() {
		return this.context;
	}

	public LockTemplate locks() {
		return this.locks;
	}

	public <T> T bean(Class<T> type) {
		return this.context.getBean(type);
	}

	public void awaitWaiters(int count) {
		eventually().until(() -> this.engine.waiting() == count);
	}

	public int holding() {
		return bean(LockAdmin.class).heldHere().size();
	}

	public void awaitIdle() {
		eventually().atMost(Duration.ofSeconds(10)).alias("no waiter or lease is left").until(this.engine::isIdle);
	}

	@Override
	public void close() {
		this.context.close();
	}

	@ImportAutoConfiguration({ PropertyPlaceholderAutoConfiguration.class, LifecycleAutoConfiguration.class,
			SslAutoConfiguration.class, AopAutoConfiguration.class, DataRedisAutoConfiguration.class,
			DistributedLockAutoConfiguration.class })
	static class Starter {

	}

}
