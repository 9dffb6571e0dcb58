package dev.distlock.internal.transaction.snapshot;

import java.lang.reflect.Method;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.Set;

import dev.distlock.internal.lease.LeaseHook;
import dev.distlock.internal.lease.ThreadScope;
import dev.distlock.internal.options.LockPlan;
import org.jspecify.annotations.Nullable;

import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.util.ReflectionUtils;

/**
 * Looks at the session of a MongoDB transaction, which always reads a snapshot. It uses
 * reflection, since Spring Data keeps that session in a class that is not public.
 */
public final class MongoSnapshots implements LeaseHook {

	public static final String HOLDER = "org.springframework.data.mongodb.MongoResourceHolder";

	private static final String REACTIVE_HOLDER = "org.springframework.data.mongodb.ReactiveMongoResourceHolder";

	private static final Set<String> HOLDERS = Set.of(HOLDER, REACTIVE_HOLDER);

	/** The types whose methods it calls. */
	public static final List<String> REFLECTED = List.of(HOLDER, REACTIVE_HOLDER,
			"com.mongodb.internal.session.BaseClientSessionImpl");

	private final ThreadScope scope;

	public MongoSnapshots(ThreadScope scope) {
		this.scope = scope;
	}

	@Override
	public void admit(LockPlan plan) {
		Collection<Object> resources = TransactionSynchronizationManager.getResourceMap().values();
		if (!resources.isEmpty() && OldSnapshot.wouldMatter(plan, this.scope)) {
			check(resources, plan.keys());
		}
	}

	/** Takes the resources of a blocking or a reactive transaction. */
	public static void check(Collection<Object> resources, List<String> keys) {
		for (Object bound : resources.toArray()) {
			if (HOLDERS.contains(bound.getClass().getName()) && hasRun(bound)) {
				throw OldSnapshot.refusalOnMongoDb(keys);
			}
		}
	}

	/** Each transaction has a new session, which gets its time from the first reply. */
	private static boolean hasRun(Object holder) {
		Object session = call(holder, "getSession");
		return session != null && Boolean.TRUE.equals(call(holder, "hasActiveTransaction"))
				&& call(session, "getOperationTime") != null;
	}

	private static @Nullable Object call(Object target, String name) {
		Method method = Objects.requireNonNull(ReflectionUtils.findMethod(target.getClass(), name), name);
		ReflectionUtils.makeAccessible(method);
		return ReflectionUtils.invokeMethod(method, target);
	}

}
