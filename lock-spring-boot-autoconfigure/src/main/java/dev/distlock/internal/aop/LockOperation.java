package dev.distlock.internal.aop;

import java.lang.reflect.Method;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

import dev.distlock.Lease;
import dev.distlock.LockBusyException;
import dev.distlock.internal.support.Misconfiguration;
import dev.distlock.internal.template.Acquirer;
import dev.distlock.internal.template.LockPlan;
import dev.distlock.internal.template.LockedWork;
import org.jspecify.annotations.Nullable;

import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.annotation.AnnotationTransactionAttributeSource;
import org.springframework.transaction.config.TransactionManagementConfigUtils;
import org.springframework.transaction.interceptor.TransactionAttribute;
import org.springframework.util.ClassUtils;

/** One method's annotations, parsed and checked. */
final class LockOperation {

	private final ReturnStyle style;

	private final List<DeclaredLock> locks;

	private final @Nullable String ownTransaction;

	LockOperation(Method method, Class<?> owner, ConfigurableListableBeanFactory beans, AdviceMode mode) {
		List<Declaration> declarations = Declaration.on(method);
		try {
			this.style = ReturnStyles.of(method, owner, beans.getBean(Acquirer.class));
		}
		catch (IllegalArgumentException ex) {
			throw new Misconfiguration(DeclaredLock.where(declarations.get(0).lock(), method) + ": " + ex.getMessage(),
					ex);
		}
		TransactionAttribute transaction = new AnnotationTransactionAttributeSource(false)
			.getTransactionAttribute(method, owner);
		int propagation = (transaction != null) ? transaction.getPropagationBehavior()
				: TransactionDefinition.PROPAGATION_SUPPORTS;
		this.ownTransaction = (propagation == TransactionDefinition.PROPAGATION_REQUIRES_NEW)
				? ClassUtils.getQualifiedMethodName(method, owner) : null;
		boolean joinsNone = propagation == TransactionDefinition.PROPAGATION_NOT_SUPPORTED && mode == AdviceMode.PROXY
				&& suspendsTheOnlyManager(beans);
		this.locks = declarations.stream()
			.map((declaration) -> new DeclaredLock(declaration, method, owner, this.style, joinsNone, beans))
			.toList();
	}

	/**
	 * No transaction begins under NOT_SUPPORTED, so nothing says which one it suspends.
	 */
	private static boolean suspendsTheOnlyManager(ListableBeanFactory beans) {
		return beans.containsBean(TransactionManagementConfigUtils.TRANSACTION_ADVISOR_BEAN_NAME)
				&& beans.getBeanNamesForType(PlatformTransactionManager.class, true, false).length == 1;
	}

	@SuppressWarnings("NullAway") // It cannot see that the work's type argument is
									// nullable.
	@Nullable Object run(Invocation call) throws Throwable {
		Map<DeclaredLock, LockPlan> plans = new LinkedHashMap<>(2);
		for (DeclaredLock lock : this.locks) {
			LockPlan plan = lock.plan(call.arguments());
			if (plan != null) {
				plans.put(lock, plan);
			}
		}
		if (plans.isEmpty()) {
			return call.proceed();
		}
		return this.style.run(LockPlan.of(List.copyOf(plans.values())), new LockedWork<>() {
			@Override
			public @Nullable Object run(Lease lease) throws Throwable {
				return LockOperation.this.style.isDeferred() ? call.proceedLater() : call.proceed();
			}

			@Override
			public @Nullable Object refused(Throwable failure) throws Throwable {
				return instead(failure, plans, call);
			}

			@Override
			public @Nullable String ownTransaction() {
				return LockOperation.this.ownTransaction;
			}
		});
	}

	/** A busy key is answered by its own annotation, and any other failure by any. */
	private static @Nullable Object instead(Throwable failure, Map<DeclaredLock, LockPlan> plans, Invocation call)
			throws Throwable {
		for (Map.Entry<DeclaredLock, LockPlan> plan : plans.entrySet()) {
			if (plan.getKey().handles(failure) && (!(failure instanceof LockBusyException busy)
					|| plan.getValue().keys().containsAll(busy.keys()))) {
				return plan.getKey().instead(failure, call);
			}
		}
		throw failure;
	}

}
