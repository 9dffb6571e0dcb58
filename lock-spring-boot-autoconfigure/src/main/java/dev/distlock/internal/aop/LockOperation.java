package dev.distlock.internal.aop;

import java.lang.reflect.Method;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;

import dev.distlock.DistributedLock;
import dev.distlock.Lease;
import dev.distlock.LockBusyException;
import dev.distlock.LockMode;
import dev.distlock.OnBusy;
import dev.distlock.internal.template.Acquirer;
import dev.distlock.internal.template.LockOptions;
import dev.distlock.internal.template.LockPlan;
import dev.distlock.internal.template.LockPlanner;
import dev.distlock.internal.template.LockSettings;
import dev.distlock.internal.template.LockedWork;
import dev.distlock.internal.template.Misconfiguration;
import org.jspecify.annotations.Nullable;

import org.springframework.beans.factory.config.ConfigurableBeanFactory;
import org.springframework.boot.convert.DurationStyle;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.expression.ExpressionException;
import org.springframework.util.Assert;
import org.springframework.util.ClassUtils;

/** One method's annotation, parsed and checked. */
final class LockOperation {

	private final String where;

	private final LockPlanner planner;

	private final @Nullable String name;

	private final @Nullable KeyExpression key;

	private final @Nullable LockExpression condition;

	private final LockOptions options;

	private final ReturnStyle style;

	private final Fallbacks fallbacks;

	/** Set if a busy call is skipped. */
	private final @Nullable Supplier<@Nullable Object> skipped;

	LockOperation(Method method, Class<?> owner, ConfigurableBeanFactory beans) {
		DistributedLock lock = Objects
			.requireNonNull(AnnotatedElementUtils.findMergedAnnotation(method, DistributedLock.class));
		this.where = "@DistributedLock" + (lock.key().isEmpty() ? "" : "(key = \"" + lock.key() + "\")") + " on "
				+ ClassUtils.getQualifiedMethodName(method);
		this.planner = beans.getBean(LockPlanner.class);
		try {
			this.name = lock.name().isBlank() ? null : lock.name().strip();
			this.key = lock.key().isBlank() ? null : new KeyExpression(lock.key(), method, beans);
			Assert.isTrue(this.name != null || this.key != null, "set key, name or both");
			this.condition = lock.condition().isBlank() ? null : new LockExpression(lock.condition(), method, beans);

			this.style = ReturnStyles.of(method, owner, beans.getBean(Acquirer.class));
			this.fallbacks = new Fallbacks(lock.fallback().strip(), method, owner);
			boolean skips = lock.onBusy() == OnBusy.SKIP && !this.fallbacks.handle(LockBusyException.class);
			this.skipped = skips ? this.style.emptyValue() : null;
			Assert.isTrue(!skips || this.skipped != null,
					"SKIP has no empty value to return. " + "Return void, Optional, Mono or Flux, or name a fallback");
			this.options = this.planner.options(this.name, settings(lock, beans), lock.onBusy() == OnBusy.SKIP)
				.labelled((this.name != null) ? this.name : ClassUtils.getShortName(owner) + "." + method.getName(),
						skips);
		}
		catch (IllegalArgumentException | ExpressionException ex) {
			throw new Misconfiguration(this.where + ": " + ex.getMessage(), ex);
		}
	}

	private static LockSettings settings(DistributedLock lock, ConfigurableBeanFactory beans) {
		Assert.isTrue(lock.permits() >= 0, "permits must be 1 or more");
		return new LockSettings(time("waitTime", lock.waitTime(), beans), time("leaseTime", lock.leaseTime(), beans),
				time("minHoldTime", lock.minHoldTime(), beans), time("maxHoldTime", lock.maxHoldTime(), beans),
				lock.fenced(), lock.mode() == LockMode.SHARED, (lock.permits() > 0) ? lock.permits() : null, null, null,
				null);
	}

	private static @Nullable Duration time(String attribute, String value, ConfigurableBeanFactory beans) {
		String text = beans.resolveEmbeddedValue(value);
		try {
			return (text == null || text.isBlank()) ? null : DurationStyle.detectAndParse(text.strip());
		}
		catch (IllegalArgumentException ex) {
			throw new IllegalArgumentException(attribute + " is '" + text + "'. Write a time such as 30s or PT30S", ex);
		}
	}

	@SuppressWarnings("NullAway") // It cannot see that the work's type argument is
									// nullable.
	@Nullable Object run(Invocation call) throws Throwable {
		LockPlan plan = plan(call.arguments());
		if (plan == null) {
			return call.proceed();
		}
		return this.style.run(plan, new LockedWork<>() {
			@Override
			public @Nullable Object run(Lease lease) throws Throwable {
				return LockOperation.this.style.isDeferred() ? call.proceedLater() : call.proceed();
			}

			@Override
			public @Nullable Object refused(RuntimeException failure) throws Throwable {
				return instead(failure, call);
			}
		});
	}

	private @Nullable Object instead(RuntimeException failure, Invocation call) throws Throwable {
		return (this.skipped != null && failure instanceof LockBusyException) ? this.skipped.get()
				: this.fallbacks.run(failure, call);
	}

	/** Returns null if the condition says that this call needs no lock. */
	private @Nullable LockPlan plan(@Nullable Object[] arguments) {
		try {
			Object needed = (this.condition != null) ? this.condition.evaluate(arguments) : (Object) true;
			if (Boolean.FALSE.equals(needed)) {
				return null;
			}
			Assert.isTrue(needed instanceof Boolean, "the condition must be true or false");
			return new LockPlan((this.key != null) ? this.planner.keys(this.name, this.key.evaluate(arguments))
					: this.planner.keys(null, List.of(String.valueOf(this.name))), this.options);
		}
		catch (IllegalArgumentException | ExpressionException ex) {
			throw new IllegalArgumentException(this.where + ": " + ex.getMessage(), ex);
		}
	}

}
