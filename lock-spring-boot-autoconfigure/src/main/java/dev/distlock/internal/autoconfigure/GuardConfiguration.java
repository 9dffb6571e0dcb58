package dev.distlock.internal.autoconfigure;

import javax.sql.DataSource;

import dev.distlock.internal.lease.ThreadScope;
import dev.distlock.internal.sql.Schema;
import dev.distlock.internal.sql.Sql;
import dev.distlock.internal.store.Inspector;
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

/** The commit guard. Its database is looked up only once a lock asks for it. */
@Configuration(proxyBeanMethods = false)
class GuardConfiguration {

	/** {@code InMemoryLocks}, which has no database, declares a hook of this name. */
	@Bean
	@Role(BeanDefinition.ROLE_INFRASTRUCTURE)
	@ConditionalOnMissingBean(name = "distributedLockGuardHook", search = SearchStrategy.CURRENT)
	static GuardHook distributedLockGuardHook(ThreadScope scope, ApplicationContext context) {
		return new GuardHook(scope, () -> settings(context));
	}

	private static GuardSettings settings(ApplicationContext context) {
		DataSource source = context.getBean(DataSources.class).ofGuard();
		DistributedLockProperties properties = context.getBean(DistributedLockProperties.class);
		return new GuardSettings(source, context.getBeansOfType(PlatformTransactionManager.class).values(),
				context.getBeanProvider(Orm.class).getIfUnique(() -> Orm.NONE), context.getBean(Inspector.class),
				properties.jdbc().schemaOf(Schema.Part.GUARD), Sql.checkedPrefix(properties.keyPrefix()),
				InstanceNames.ofApplication(context.getEnvironment()));
	}

	@Bean
	@ConditionalOnClass(
			name = { "org.springframework.orm.jpa.EntityManagerHolder", "jakarta.persistence.EntityManager" })
	Orm distributedLockOrm(NewSessions sessions) {
		return JpaOrm.create(sessions);
	}

}
