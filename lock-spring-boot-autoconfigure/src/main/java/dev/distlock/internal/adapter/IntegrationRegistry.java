package dev.distlock.internal.adapter;

import java.util.List;
import java.util.concurrent.locks.Lock;

import dev.distlock.internal.options.LockPlanner;
import dev.distlock.internal.options.Overrides;
import dev.distlock.internal.options.Purpose;
import dev.distlock.internal.store.Prefixes;
import dev.distlock.internal.template.BlockingLocks;
import dev.distlock.internal.template.LockView;

import org.springframework.integration.support.locks.LockRegistry;
import org.springframework.util.Assert;

/**
 * Spring Integration's registry. The type is raw, since only version 7 gave it a
 * parameter.
 */
@SuppressWarnings("rawtypes")
public final class IntegrationRegistry implements LockRegistry {

	/** Begins this adapter's keys within the library, and selects their stored prefix. */
	public static final String NAMESPACE = "~lock-registry:";

	/**
	 * One name for meters and settings, since the keys are often ids and unbounded in
	 * number.
	 */
	private static final String NAME = "lock-registry";

	private static final Overrides ADAPTER = Overrides.of((set) -> set.purpose = Purpose.Role.ADAPTER);

	private final LockPlanner planner;

	private final BlockingLocks locks;

	private final Prefixes prefixes;

	public IntegrationRegistry(LockPlanner planner, BlockingLocks locks, Prefixes prefixes) {
		this.planner = planner;
		this.locks = locks;
		this.prefixes = prefixes;
	}

	@Override
	public Lock obtain(Object lockKey) {
		Assert.isInstanceOf(String.class, lockKey, "The key of a lock from the registry must be a String");
		String key = this.prefixes.keyOf(NAMESPACE, (String) lockKey);
		return new LockView(this.locks, new LockView.Id(List.of(key), false),
				(waitTime) -> this.planner.planExact(key, NAME, ADAPTER.with((set) -> set.waitTime = waitTime), false));
	}

	/** For version 7, where Spring would inject a raw registry for any type of lock. */
	public record Typed(IntegrationRegistry raw) implements LockRegistry<Lock> {

		@Override
		public Lock obtain(Object lockKey) {
			return this.raw.obtain(lockKey);
		}

	}

}
