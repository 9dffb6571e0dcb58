package dev.distlock.internal.aop;

import java.lang.reflect.Method;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.stream.IntStream;

import dev.distlock.DistributedLock;
import dev.distlock.LockBusyException;
import dev.distlock.OnBusy;
import dev.distlock.OnUnavailable;
import dev.distlock.internal.aop.bytecode.SelfCall;
import dev.distlock.internal.aop.expression.ExpressionRoot;
import dev.distlock.internal.aop.expression.KeyExpression;
import dev.distlock.internal.aop.expression.LockExpression;
import dev.distlock.internal.aop.expression.Parameters;
import dev.distlock.internal.aop.expression.Placeholders;
import dev.distlock.internal.options.KeySet;
import dev.distlock.internal.options.LockOptions;
import dev.distlock.internal.options.LockPlan;
import dev.distlock.internal.options.LockPlanner;
import dev.distlock.internal.options.Overrides;
import dev.distlock.internal.support.Misconfiguration;
import org.jspecify.annotations.Nullable;

import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.expression.ExpressionException;
import org.springframework.util.Assert;
import org.springframework.util.ClassUtils;

/** One annotation, parsed and checked. */
final class DeclaredLock {

	/** Names the annotation and its method, at the start of an error message. */
	private final String where;

	private final int argumentCount;

	private final LockPlanner planner;

	private final @Nullable String name;

	private final @Nullable KeyExpression key;

	private final @Nullable LockExpression condition;

	private final LockOptions options;

	private final Fallbacks fallbacks;

	/** Gives the result of a skipped call. Null unless busy calls are skipped. */
	private final @Nullable Supplier<@Nullable Object> skipped;

	/**
	 * @param transaction the options that the method's own transaction implies
	 */
	DeclaredLock(Declaration declaration, Method method, Class<?> owner, ReturnStyle style, Overrides transaction,
			ConfigurableListableBeanFactory beans) {
		DistributedLock lock = declaration.lock();
		this.where = where(lock, method);
		this.argumentCount = Parameters.countOf(method);
		this.planner = beans.getBean(LockPlanner.class);
		try {
			Parameters parameters = new Parameters(declaration.source(), method);
			this.name = Placeholders.name(lock.name(), parameters, beans);
			this.key = lock.key().isBlank() ? null : new KeyExpression(lock.key(), parameters, beans);
			Assert.isTrue(this.name != null || this.key != null, "set key, name or both");
			this.condition = lock.condition().isBlank() ? null
					: new LockExpression(lock.condition(), parameters, beans);
			this.fallbacks = new Fallbacks(lock.fallback().strip(), method, owner);
			boolean skips = lock.onBusy() == OnBusy.SKIP && !this.fallbacks.handle(LockBusyException.class);
			this.skipped = skips ? style.emptyValue() : null;
			Assert.isTrue(!skips || this.skipped != null,
					"SKIP has no empty value to return. Return void, Optional, Mono or Flux, or name a fallback");
			this.options = this.planner
				.options(this.name, transaction.over(CallOverrides.of(lock, beans::resolveEmbeddedValue)),
						lock.onBusy() == OnBusy.SKIP)
				.labelled((this.name != null) ? this.name : ClassUtils.getShortName(owner) + "." + method.getName(),
						skips);
			if (style.isDeferred()) {
				this.options.refuseGuard();
			}
			if (skips || this.fallbacks.handle(LockBusyException.class)) {
				RetriedMethods.check(this.options, method, owner, beans);
			}
		}
		catch (IllegalArgumentException | ExpressionException ex) {
			throw new Misconfiguration(this.where + ": " + ex.getMessage(), ex);
		}
	}

	static String where(DistributedLock lock, Method method) {
		return "@DistributedLock" + (lock.key().isEmpty() ? "" : "(key = \"" + lock.key() + "\")") + " on "
				+ ClassUtils.getQualifiedMethodName(method);
	}

	/**
	 * Whether a caller's locks provably hold each key of this one, and as strictly.
	 * @param arguments what the caller passes, as {@link SelfCall terms}
	 */
	boolean isCoveredBy(List<DeclaredLock> held, List<@Nullable String> arguments) {
		List<@Nullable String> heldKeys = new ArrayList<>();
		for (DeclaredLock lock : held) {
			List<@Nullable String> own = new ArrayList<>();
			IntStream.range(0, lock.argumentCount).forEach((position) -> own.add(SelfCall.argumentTerm(position)));
			String condition = (lock.condition != null) ? lock.condition.term(own) : null;
			boolean taken = lock.condition == null || (condition != null && this.condition != null
					&& condition.equals(this.condition.term(arguments)));
			if (taken && Objects.equals(lock.name, this.name) && isAsStrict(lock.options, this.options)) {
				heldKeys.addAll(lock.keyTerms(own));
			}
		}
		return keyTerms(arguments).stream().allMatch((term) -> term != null && heldKeys.contains(term));
	}

	private List<@Nullable String> keyTerms(List<@Nullable String> arguments) {
		return (this.key != null) ? this.key.terms(arguments) : Collections.singletonList("");
	}

	/** The wait and lease times do not count: the lock is held already, and renewed. */
	private static boolean isAsStrict(LockOptions held, LockOptions needed) {
		Duration minHold = needed.policy().minHold();
		Duration heldAtMost = held.policy().maxHold();
		Duration neededAtMost = needed.policy().maxHold();
		return held.policy().mode().covers(needed.policy().mode()) && (held.fenced() || !needed.fenced())
				&& (held.guardCommit() || !needed.guardCommit()) && (held.freshReads() || !needed.freshReads())
				&& (held.onUnavailable() == OnUnavailable.THROW || needed.onUnavailable() == OnUnavailable.PROCEED)
				&& held.policy().minHold().compareTo(minHold) >= 0
				&& (minHold.isZero() || !held.minHoldOnlyOnSuccess() || needed.minHoldOnlyOnSuccess())
				&& (heldAtMost == null || (neededAtMost != null && heldAtMost.compareTo(neededAtMost) >= 0));
	}

	/** Returns null if the condition says that this call needs no lock. */
	@Nullable LockPlan plan(ExpressionRoot call) {
		try {
			Object needed = (this.condition != null) ? this.condition.evaluate(call) : (Object) true;
			if (Boolean.FALSE.equals(needed)) {
				return null;
			}
			Assert.isTrue(needed instanceof Boolean, "the condition must be true or false");
		}
		catch (IllegalArgumentException | ExpressionException ex) {
			throw mistake(ex);
		}
		return planRegardless(call);
	}

	/** As {@link #plan}, whatever the condition says. */
	LockPlan planRegardless(ExpressionRoot call) {
		try {
			KeySet keys = (this.key != null) ? this.key.evaluate(call, this.planner.keys(this.name))
					: this.planner.keys(null).add(String.valueOf(this.name));
			return new LockPlan(keys.toList(), this.options);
		}
		catch (IllegalArgumentException | ExpressionException ex) {
			throw mistake(ex);
		}
	}

	private IllegalArgumentException mistake(RuntimeException cause) {
		return new IllegalArgumentException(this.where + ": " + cause.getMessage(), cause);
	}

	boolean handles(Throwable failure) {
		return (this.skipped != null && failure instanceof LockBusyException)
				|| this.fallbacks.handle(failure.getClass());
	}

	@Nullable Object instead(Throwable failure, Invocation call) throws Throwable {
		return (this.skipped != null && failure instanceof LockBusyException) ? this.skipped.get()
				: this.fallbacks.run(failure, call);
	}

}
