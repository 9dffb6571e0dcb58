package dev.distlock.test;

import java.util.Properties;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;

import dev.distlock.DistributedLock;
import dev.distlock.JobStatus;
import dev.distlock.LeaderElection;
import dev.distlock.Lease;
import dev.distlock.LockAdmin;
import dev.distlock.LockTemplate;
import dev.distlock.ReactiveLockTemplate;
import dev.distlock.internal.engine.LockEngine;
import dev.distlock.internal.jobs.Jobs;
import dev.distlock.internal.jobs.scheduling.JobProcessor;
import dev.distlock.internal.lease.LeaseHook;
import dev.distlock.internal.options.KeySet;
import dev.distlock.internal.store.HoldId;
import dev.distlock.internal.store.Mode;
import dev.distlock.internal.store.memory.MemoryStore;
import dev.distlock.internal.support.LogText;

import org.springframework.boot.autoconfigure.context.LifecycleAutoConfiguration;
import org.springframework.boot.autoconfigure.context.PropertyPlaceholderAutoConfiguration;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.core.env.PropertiesPropertySource;
import org.springframework.util.Assert;

/**
 * The real lock engine with no Redis, and the means to make it misbehave. Create one in a
 * plain test, or inject it under {@link AutoConfigureDistributedLock}. Keys are as in
 * {@link Lease#keys()}, such as {@code order:42}. Thread-safe.
 */
public final class InMemoryLocks implements AutoCloseable {

	private static final String ELSEWHERE_ID = "0".repeat(32);

	private final AtomicLong sequence = new AtomicLong();

	private final ConfigurableApplicationContext context;

	private final boolean ownsContext;

	private final MemoryStore store;

	/**
	 * Starts an engine, which must be closed.
	 * @param settings such as {@code distributed-lock.wait-time=0}
	 */
	public InMemoryLocks(String... settings) {
		this(start(settings), true);
	}

	InMemoryLocks(ConfigurableApplicationContext context, boolean ownsContext) {
		this.context = context;
		this.ownsContext = ownsContext;
		this.store = context.getBean(MemoryStore.class);
	}

	private static ConfigurableApplicationContext start(String... settings) {
		Properties properties = new Properties();
		properties.setProperty("spring.lifecycle.timeout-per-shutdown-phase", "100ms");
		for (String setting : settings) {
			String[] parts = setting.split("=", 2);
			Assert.isTrue(parts.length == 2, () -> "Write a setting as name=value, not as '" + setting + "'");
			properties.setProperty(parts[0].strip(), parts[1].strip());
		}
		AnnotationConfigApplicationContext context = new AnnotationConfigApplicationContext();
		context.getEnvironment().getPropertySources().addFirst(new PropertiesPropertySource("test", properties));
		context.register(Standalone.class);
		context.refresh();
		return context;
	}

	/** Returns the template to give to the code under test. */
	public LockTemplate template() {
		return this.context.getBean(LockTemplate.class);
	}

	/** Returns the reactive template, which needs Reactor. */
	public ReactiveLockTemplate reactiveTemplate() {
		return this.context.getBean(ReactiveLockTemplate.class);
	}

	/** Returns the leader election. */
	public LeaderElection leaderElection() {
		return this.context.getBean(LeaderElection.class);
	}

	/** Returns the operator's view. */
	public LockAdmin admin() {
		return this.context.getBean(LockAdmin.class);
	}

	/**
	 * Returns a proxy through which the object's {@link DistributedLock}s take effect.
	 */
	@SuppressWarnings("unchecked")
	public <T> T proxy(T service) {
		return (T) this.context.getBeanFactory()
			.applyBeanPostProcessorsAfterInitialization(service,
					service.getClass().getName() + "#" + this.sequence.incrementAndGet());
	}

	/**
	 * Runs the next tick of a scheduled job now, on this thread, and waits until the run
	 * has ended. It needs no {@code @EnableScheduling}. An exception comes through as it
	 * would reach the scheduler.
	 * @param job a bean, or the result of {@link #proxy}
	 * @param method the name of its {@code @Scheduled} method. Of several schedules, the
	 * one that is due first runs
	 * @return the job's state afterwards
	 */
	public JobStatus runNextTick(Object job, String method) {
		return this.context.getBean(Jobs.class)
			.runNextTick(JobProcessor.schedulesOf(job, method, this.context.getBeanFactory()));
	}

	/**
	 * Holds a key as an instance named {@code elsewhere}, until the result is closed.
	 * @throws IllegalStateException if the key is not free
	 */
	public Elsewhere holdElsewhere(String key) {
		Runnable release = this.store.occupy(KeySet.checked(key),
				HoldId.of("elsewhere", ELSEWHERE_ID, this.sequence.incrementAndGet(), Mode.EXCLUSIVE));
		if (release == null) {
			throw new IllegalStateException("Lock " + LogText.of(key) + " is not free");
		}
		return release::run;
	}

	/**
	 * Takes a key from its holders, whose leases are lost when this returns.
	 * @throws IllegalStateException if nobody holds it
	 */
	public void loseLease(String key) {
		Assert.state(heldKeys().contains(key),
				() -> "Lock " + LogText.of(key) + " is not held. Held are: " + LogText.of(heldKeys()));
		takeAway(key);
	}

	private void takeAway(String key) {
		LockEngine engine = this.context.getBean(LockEngine.class);
		this.store.delete(key, () -> engine.lose(key, "a test took it away"));
	}

	/** Makes every command fail, as in an outage, or work again. */
	public void setUnavailable(boolean unavailable) {
		this.store.setUnavailable(unavailable);
	}

	/** Returns the keys that are held now, here or elsewhere, in sorted order. */
	public Set<String> heldKeys() {
		return this.store.heldKeys();
	}

	/**
	 * Ends an outage, frees every key and forgets the runs of jobs, for tests that share
	 * an application context.
	 */
	public void reset() {
		setUnavailable(false);
		heldKeys().forEach(this::takeAway);
		this.store.deleteJobs();
	}

	/** Stops the engine, unless it belongs to a Spring test's context. */
	@Override
	public void close() {
		if (this.ownsContext) {
			this.context.close();
		}
	}

	/** A key that is held by a pretended other instance. */
	public interface Elsewhere extends AutoCloseable {

		/** Frees the key. */
		@Override
		void close();

	}

	@AutoConfigureDistributedLock
	@Import({ PropertyPlaceholderAutoConfiguration.class, LifecycleAutoConfiguration.class })
	static class Standalone {

		/** Takes the commit guard's place, as there is no database to guard. */
		@Bean
		static LeaseHook distributedLockGuardHook() {
			return new LeaseHook() {
			};
		}

	}

}
