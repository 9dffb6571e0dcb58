package dev.distlock.internal.aop;

import java.lang.System.Logger.Level;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;

import dev.distlock.DistributedLock;
import dev.distlock.Lease;
import dev.distlock.LockBusyException;
import dev.distlock.internal.aop.expression.ExpressionRoot;
import dev.distlock.internal.aop.expression.Parameters;
import dev.distlock.internal.jobs.ScheduledCall;
import dev.distlock.internal.jobs.scheduling.JobResults;
import dev.distlock.internal.jobs.scheduling.JobRules;
import dev.distlock.internal.lease.Proceed;
import dev.distlock.internal.options.LockPlan;
import dev.distlock.internal.options.Overrides;
import dev.distlock.internal.support.Misconfiguration;
import dev.distlock.internal.template.LockedWork;
import dev.distlock.internal.transaction.DeclaredTransaction;
import org.jspecify.annotations.Nullable;

import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.BridgeMethodResolver;
import org.springframework.util.ClassUtils;

/** All the annotations of one method, parsed and checked once, and run for each call. */
final class LockOperation {

	private static final System.Logger LOG = System.getLogger(LockOperation.class.getName());

	private final AtomicBoolean refusalLogged = new AtomicBoolean();

	private final Method method;

	private final Class<?> owner;

	private final int argumentCount;

	private final ReturnStyle style;

	private final List<DeclaredLock> locks;

	/** The method as its schedule knows it. Null unless it is a job. */
	private final @Nullable Method job;

	LockOperation(Method method, Class<?> owner, ConfigurableListableBeanFactory beans, AdviceMode mode) {
		this.method = method;
		this.owner = owner;
		this.argumentCount = Parameters.countOf(method);
		List<Declaration> declarations = Declaration.on(method);
		List<DistributedLock> annotations = declarations.stream().map(Declaration::lock).toList();
		this.job = JobRules.isJob(method, annotations) ? BridgeMethodResolver.findBridgedMethod(method) : null;
		try {
			JobRules.check(method, ReturnStyle.isAsync(method, owner), annotations, beans);
			this.style = ReturnStyle.of(method, owner, beans);
		}
		catch (IllegalArgumentException ex) {
			throw new Misconfiguration(DeclaredLock.where(declarations.get(0).lock(), method) + ": " + ex.getMessage(),
					ex);
		}
		Overrides transaction = DeclaredTransaction.of(method, owner, beans, mode == AdviceMode.PROXY);
		this.locks = declarations.stream()
			.map((declaration) -> new DeclaredLock(declaration, method, owner, this.style, transaction, beans))
			.toList();
	}

	List<DeclaredLock> locks() {
		return this.locks;
	}

	LockPlan planOfJob(Object target) {
		ExpressionRoot root = new ExpressionRoot(this.method, target, this.owner, new Object[0]);
		return LockPlan.of(this.locks.stream().map((lock) -> lock.planRegardless(root)).toList());
	}

	@Nullable Object run(Invocation call) throws Throwable {
		Method job = this.job;
		return (job != null) ? JobResults.follow(job, () -> run(call, ScheduledCall.of(job))) : run(call, null);
	}

	/** NullAway cannot see that the work's type argument is nullable. */
	@SuppressWarnings("NullAway")
	private @Nullable Object run(Invocation call, @Nullable ScheduledCall scheduled) throws Throwable {
		List<DeclaredLock> needed = new ArrayList<>(this.locks.size());
		List<LockPlan> plans = new ArrayList<>(this.locks.size());
		ExpressionRoot root = new ExpressionRoot(this.method, call.target(), this.owner,
				Arrays.copyOf(call.arguments(), this.argumentCount));
		for (DeclaredLock lock : this.locks) {
			LockPlan plan = lock.plan(root);
			if (plan != null) {
				needed.add(lock);
				plans.add(plan);
			}
		}
		LockedWork<@Nullable Object> work = new LockedWork<>() {
			@Override
			public @Nullable Object run(Lease lease) throws Throwable {
				return proceed(call);
			}

			@Override
			public @Nullable Object refused(Throwable failure) throws Throwable {
				if (failure instanceof IllegalStateException) {
					throw refusal(failure);
				}
				return (failure instanceof Proceed) ? proceed(call) : instead(failure, needed, plans, call);
			}

		};
		if (scheduled != null) {
			work = scheduled.watch(work);
			if (scheduled.outage() != null) {
				return work.refused(scheduled.outage());
			}
			if (plans.isEmpty()) {
				scheduled.noteUnlockedAttempt();
			}
		}
		return plans.isEmpty() ? call.proceed() : this.style.runner().run(LockPlan.of(plans), work);
	}

	private @Nullable Object proceed(Invocation call) throws Throwable {
		return this.style.isDeferred() ? call.proceedLater() : call.proceed();
	}

	/** Names the method in the refusal of a call that is not safe where it is made. */
	private IllegalStateException refusal(Throwable cause) {
		String message = "@DistributedLock on " + ClassUtils.getQualifiedMethodName(this.method) + ": "
				+ cause.getMessage();
		if (this.style.kind() == ReturnStyle.Kind.FUTURE && !this.refusalLogged.getAndSet(true)) {
			// The refusal arrives through the future, which the caller may never look at.
			LOG.log(Level.ERROR, message);
		}
		return new IllegalStateException(message, cause);
	}

	/**
	 * Runs a fallback or skips the call. For a busy key, only the annotation that names
	 * the key decides. For any other failure, the first annotation that handles it does.
	 */
	private static @Nullable Object instead(Throwable failure, List<DeclaredLock> locks, List<LockPlan> plans,
			Invocation call) throws Throwable {
		for (int i = 0; i < locks.size(); i++) {
			if (locks.get(i).handles(failure)
					&& (!(failure instanceof LockBusyException busy) || plans.get(i).keys().containsAll(busy.keys()))) {
				return locks.get(i).instead(failure, call);
			}
		}
		throw failure;
	}

}
