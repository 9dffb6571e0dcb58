package dev.distlock.internal.transaction;

import java.lang.reflect.Method;

import dev.distlock.internal.options.Overrides;
import dev.distlock.internal.options.Purpose;

import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.annotation.AnnotationTransactionAttributeSource;
import org.springframework.transaction.config.TransactionManagementConfigUtils;
import org.springframework.transaction.interceptor.TransactionAttribute;
import org.springframework.util.ClassUtils;

/** Reads from a locked method's {@code @Transactional} whether it joins its caller's. */
public final class DeclaredTransaction {

	private DeclaredTransaction() {
	}

	/** Returns what that means for the method's locks. */
	public static Overrides of(Method method, Class<?> owner, ListableBeanFactory beans, boolean proxied) {
		TransactionAttribute transaction = new AnnotationTransactionAttributeSource(false)
			.getTransactionAttribute(method, owner);
		int propagation = (transaction != null) ? transaction.getPropagationBehavior()
				: TransactionDefinition.PROPAGATION_SUPPORTS;
		boolean runsWithNone = propagation == TransactionDefinition.PROPAGATION_NOT_SUPPORTED;
		if (propagation != TransactionDefinition.PROPAGATION_REQUIRES_NEW && !runsWithNone) {
			return Overrides.NONE;
		}
		boolean outsideAnyTransaction = runsWithNone && proxied && suspendsTheOnlyManager(beans);
		return Overrides.of((set) -> {
			set.purpose = new Purpose.OwnTransaction(ClassUtils.getQualifiedMethodName(method, owner));
			set.holdUntilCommit = outsideAnyTransaction ? false : null;
		});
	}

	/**
	 * No transaction begins under NOT_SUPPORTED, so nothing says which one it suspends.
	 */
	private static boolean suspendsTheOnlyManager(ListableBeanFactory beans) {
		return beans.containsBean(TransactionManagementConfigUtils.TRANSACTION_ADVISOR_BEAN_NAME)
				&& beans.getBeanNamesForType(PlatformTransactionManager.class, true, false).length == 1;
	}

}
