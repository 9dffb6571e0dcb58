package dev.distlock.internal.transaction.jpa;

import java.lang.reflect.Field;
import java.util.Objects;
import java.util.function.Consumer;

import jakarta.persistence.EntityManager;

import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.core.PriorityOrdered;
import org.springframework.orm.jpa.AbstractEntityManagerFactoryBean;
import org.springframework.util.ClassUtils;

/**
 * Sees each session that an entity manager factory bean opens. A session that is opened
 * under a lock bypasses the second-level cache.
 */
public final class NewSessions implements BeanPostProcessor, PriorityOrdered {

	static final boolean HIBERNATE = ClassUtils.isPresent("org.hibernate.engine.spi.SessionImplementor",
			NewSessions.class.getClassLoader());

	/** The holds that refresh entities. */
	final ThreadHolds holds = new ThreadHolds();

	/** Those among them that have the commit guard. */
	final ThreadHolds guardedHolds = new ThreadHolds();

	final LoadTimes loadTimes = new LoadTimes();

	@Override
	public Object postProcessBeforeInitialization(Object bean, String name) {
		if (HIBERNATE && bean instanceof AbstractEntityManagerFactoryBean factory) {
			factory.setEntityManagerInitializer(initializerOf(factory).andThen(new Initializer()));
		}
		return bean;
	}

	/** Spring has room for one initializer, and no getter for the application's own. */
	@SuppressWarnings("unchecked")
	private static Consumer<EntityManager> initializerOf(AbstractEntityManagerFactoryBean factory) {
		try {
			Field field = AbstractEntityManagerFactoryBean.class.getDeclaredField("entityManagerInitializer");
			field.setAccessible(true);
			return Objects.requireNonNullElse((Consumer<EntityManager>) field.get(factory), (manager) -> {
			});
		}
		catch (ReflectiveOperationException ex) {
			throw new IllegalStateException("Distributed locks do not support this version of spring-orm", ex);
		}
	}

	@Override
	public int getOrder() {
		return LOWEST_PRECEDENCE;
	}

	/** A class of its own, so that the bean can be loaded with another JPA provider. */
	private final class Initializer implements Consumer<EntityManager> {

		private final DetachedEntities detached = new DetachedEntities(NewSessions.this.guardedHolds,
				NewSessions.this.loadTimes);

		@Override
		public void accept(EntityManager manager) {
			HibernateSession session = HibernateSession.of(manager.getDelegate());
			if (session != null) {
				this.detached.listenTo(session.factory());
				if (NewSessions.this.holds.any()) {
					session.bypassCache();
				}
			}
		}

	}

}
