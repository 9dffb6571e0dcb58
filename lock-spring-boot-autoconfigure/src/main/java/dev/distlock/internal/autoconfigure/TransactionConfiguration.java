package dev.distlock.internal.autoconfigure;

import javax.sql.DataSource;

import dev.distlock.internal.lease.ThreadScope;
import dev.distlock.internal.sql.Schema;
import dev.distlock.internal.sql.Sql;
import dev.distlock.internal.store.Inspector;
import dev.distlock.internal.transaction.TransactionHook;
import dev.distlock.internal.transaction.guard.GuardHook;
import dev.distlock.internal.transaction.guard.GuardSettings;
import dev.distlock.internal.transaction.guard.Orm;
import dev.distlock.internal.transaction.jpa.JpaOrm;
import dev.distlock.internal.transaction.jpa.NewSessions;

import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.SearchStrategy;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Role;
import org.springframework.transaction.PlatformTransactionManager;

/**
 * The parts that must see each transaction manager and entity manager factory as Spring
 * creates it. They are post-processors, so they look other beans up late.
 */
@Configuration(proxyBeanMethods = false)
class TransactionConfiguration {

	@Bean
	@Role(BeanDefinition.ROLE_INFRASTRUCTURE)
	static ThreadScope distributedLockThreadScope() {
		return new ThreadScope();
	}

	@Bean
	@Role(BeanDefinition.ROLE_INFRASTRUCTURE)
	static TransactionHook distributedLockTransactionHook(ThreadScope scope) {
		return new TransactionHook(scope);
	}

	@Bean
	@Role(BeanDefinition.ROLE_INFRASTRUCTURE)
	@ConditionalOnClass(
			name = { "org.springframework.orm.jpa.EntityManagerHolder", "jakarta.persistence.EntityManager" })
	static NewSessions distributedLockNewSessions() {
		return new NewSessions();
	}

	/** {@code InMemoryLocks}, which has no database, declares a hook of this name. */
	@Bean
	@Role(BeanDefinition.ROLE_INFRASTRUCTURE)
	@ConditionalOnMissingBean(name = "distributedLockGuardHook", search = SearchStrategy.CURRENT)
	static GuardHook distributedLockGuardHook(ThreadScope scope, ApplicationContext context) {
		return new GuardHook(scope, () -> guardSettings(context));
	}

	/** The guard's database is looked up only once a lock asks for the guard. */
	private static GuardSettings guardSettings(ApplicationContext context) {
		DataSource source = context.getBean(DataSources.class).ofGuard();
		DistributedLockProperties properties = context.getBean(DistributedLockProperties.class);
		NewSessions sessions = context.getBeanProvider(NewSessions.class).getIfAvailable();
		return new GuardSettings(source, context.getBeansOfType(PlatformTransactionManager.class).values(),
				(sessions != null) ? new JpaOrm(sessions) : Orm.NONE, context.getBean(Inspector.class),
				properties.jdbc().schemaOf(Schema.Part.GUARD), Sql.checkedPrefix(properties.keyPrefix()),
				InstanceNames.ofApplication(context.getEnvironment()));
	}

}
