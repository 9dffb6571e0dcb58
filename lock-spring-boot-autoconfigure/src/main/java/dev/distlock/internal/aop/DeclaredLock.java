package dev.distlock.internal.aop;

import java.lang.reflect.Method;
import java.util.function.Supplier;

import dev.distlock.DistributedLock;
import dev.distlock.LockBusyException;
import dev.distlock.OnBusy;
import dev.distlock.internal.options.CallOverrides;
import dev.distlock.internal.options.KeySet;
import dev.distlock.internal.options.LockOptions;
import dev.distlock.internal.options.LockPlan;
import dev.distlock.internal.options.LockPlanner;
import dev.distlock.internal.options.Overrides;
import dev.distlock.internal.support.Misconfiguration;
import dev.distlock.internal.support.Printable;
import dev.distlock.internal.support.Warnings;
import org.jspecify.annotations.Nullable;

import org.springframework.beans.factory.config.ConfigurableBeanFactory;
import org.springframework.expression.ExpressionException;
import org.springframework.util.Assert;
import org.springframework.util.ClassUtils;

/** One annotation, parsed and checked. */
final class DeclaredLock {

	private final String where;

	private final Warnings warnings = new Warnings();

	private final LockPlanner planner;

	private final @Nullable String name;

	private final @Nullable KeyExpression key;

	private final @Nullable LockExpression condition;

	private final LockOptions options;

	private final Fallbacks fallbacks;

	/** Set if a busy call is skipped. */
	private final @Nullable Supplier<@Nullable Object> skipped;

	/** The method's own transaction may set some of the options. */
	DeclaredLock(Declaration declaration, Method method, Class<?> owner, ReturnStyle style, Overrides transaction,
			ConfigurableBeanFactory beans) {
		DistributedLock lock = declaration.lock();
		this.where = where(lock, method);
		this.planner = beans.getBean(LockPlanner.class);
		try {
			Parameters parameters = new Parameters(declaration.source(), method);
			this.name = lock.name().isBlank() ? null : lock.name().strip();
			this.key = lock.key().isBlank() ? null : new KeyExpression(lock.key(), parameters, beans, this::warn);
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
		}
		catch (IllegalArgumentException | ExpressionException ex) {
			throw new Misconfiguration(this.where + ": " + ex.getMessage(), ex);
		}
		warnOfLiteralName(lock.name().strip());
	}

	static String where(DistributedLock lock, Method method) {
		return "@DistributedLock" + (lock.key().isEmpty() ? "" : "(key = \"" + lock.key() + "\")") + " on "
				+ ClassUtils.getQualifiedMethodName(method);
	}

	private void warnOfLiteralName(String name) {
		if (name.contains("${")) {
			warn("name is literal text, so " + Printable.of(name) + " is not replaced. Write it as the key instead");
		}
		else if (name.contains("#{") || name.startsWith("#")) {
			warn("name is literal text, so " + Printable.of(name)
					+ " is not evaluated, and all calls share it. Put the expression in key, such as key = \"#tenant\"");
		}
	}

	private void warn(String problem) {
		this.warnings.once(this.where + ": " + problem);
	}

	/** Returns null if the condition says that this call needs no lock. */
	@Nullable LockPlan plan(Root call) {
		try {
			Object needed = (this.condition != null) ? this.condition.evaluate(call) : (Object) true;
			if (Boolean.FALSE.equals(needed)) {
				return null;
			}
			Assert.isTrue(needed instanceof Boolean, "the condition must be true or false");
			KeySet keys = (this.key != null) ? this.key.evaluate(call, this.planner.keys(this.name))
					: this.planner.keys(null).add(String.valueOf(this.name));
			return new LockPlan(keys.toList(), this.options);
		}
		catch (IllegalArgumentException | ExpressionException ex) {
			throw new IllegalArgumentException(this.where + ": " + ex.getMessage(), ex);
		}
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
