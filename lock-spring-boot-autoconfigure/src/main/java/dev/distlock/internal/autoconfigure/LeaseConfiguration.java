package dev.distlock.internal.autoconfigure;

import java.util.List;
import java.util.Optional;
import java.util.concurrent.Executor;

import dev.distlock.internal.engine.LockEngine;
import dev.distlock.internal.lease.Acquirer;
import dev.distlock.internal.lease.Callbacks;
import dev.distlock.internal.lease.LeaseHook;
import dev.distlock.internal.lease.ScopedWork;
import dev.distlock.internal.lease.Sweeps;
import dev.distlock.internal.lease.ThreadScope;
import dev.distlock.internal.transaction.FinishedConnections;
import dev.distlock.internal.transaction.MyBatisHook;
import dev.distlock.internal.transaction.TransactionHook;
import dev.distlock.internal.transaction.jpa.JpaHook;
import dev.distlock.internal.transaction.jpa.NewSessions;
import dev.distlock.internal.transaction.snapshot.JdbcSnapshots;

import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Role;
import org.springframework.core.annotation.Order;

/** The beans between the entry points and the engine, with the hooks on a lease. */
@Configuration(proxyBeanMethods = false)
class LeaseConfiguration {

	private static final String TASK_EXECUTOR = "distributedLockTaskExecutor";

	@Bean
	Acquirer distributedLockAcquirer(LockEngine engine, ThreadScope scope, Callbacks callbacks, List<LeaseHook> hooks) {
		Sweeps.start(engine, scope);
		return new Acquirer(engine, scope, callbacks, hooks);
	}

	@Bean
	ScopedWork distributedLockScopedWork(ThreadScope scope, List<LeaseHook> hooks) {
		return new ScopedWork(scope, hooks);
	}

	@Bean
	Callbacks distributedLockCallbacks(ApplicationContext context) {
		return new Callbacks(() -> Optional.of(TASK_EXECUTOR)
			.filter(context::containsBean)
			.map((name) -> context.getBean(name, Executor.class)));
	}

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

	/** Before the next, since it also ends the snapshot of what a callback has read. */
	@Bean
	@Order(0)
	@ConditionalOnClass(name = "org.springframework.jdbc.datasource.ConnectionHolder")
	LeaseHook distributedLockFinishedConnectionsHook(TransactionHook transactions, ThreadScope scope) {
		return FinishedConnections.create(transactions, scope);
	}

	@Bean
	@ConditionalOnClass(name = "org.springframework.jdbc.datasource.ConnectionHolder")
	LeaseHook distributedLockSnapshotHook(ThreadScope scope) {
		return JdbcSnapshots.create(scope);
	}

	@Bean
	@ConditionalOnClass(name = "org.mybatis.spring.SqlSessionHolder")
	LeaseHook distributedLockMyBatisHook() {
		return MyBatisHook.create();
	}

	@Bean
	@Role(BeanDefinition.ROLE_INFRASTRUCTURE)
	@ConditionalOnClass(
			name = { "org.springframework.orm.jpa.EntityManagerHolder", "jakarta.persistence.EntityManager" })
	static NewSessions distributedLockNewSessions() {
		return new NewSessions();
	}

	@Bean
	@ConditionalOnClass(
			name = { "org.springframework.orm.jpa.EntityManagerHolder", "jakarta.persistence.EntityManager" })
	LeaseHook distributedLockJpaHook(NewSessions sessions) {
		return JpaHook.create(sessions);
	}

}
