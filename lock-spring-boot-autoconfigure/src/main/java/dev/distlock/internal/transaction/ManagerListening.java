package dev.distlock.internal.transaction;

import java.util.ArrayList;
import java.util.List;

import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.core.PriorityOrdered;
import org.springframework.transaction.ConfigurableTransactionManager;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionExecutionListener;

/**
 * Listens to every blocking transaction manager that is a bean, also a hand-declared one.
 */
public abstract class ManagerListening implements BeanPostProcessor, PriorityOrdered {

	protected abstract TransactionExecutionListener listenerFor(Object manager);

	@Override
	public Object postProcessAfterInitialization(Object bean, String name) {
		if (bean instanceof PlatformTransactionManager && bean instanceof ConfigurableTransactionManager manager) {
			// The manager's own collection may be immutable or shared, so it is copied.
			List<TransactionExecutionListener> listeners = new ArrayList<>(manager.getTransactionExecutionListeners());
			listeners.add(listenerFor(manager));
			manager.setTransactionExecutionListeners(listeners);
		}
		return bean;
	}

	@Override
	public int getOrder() {
		return LOWEST_PRECEDENCE;
	}

}
