package dev.distlock.internal.autoconfigure;

import java.util.ArrayList;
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
import dev.distlock.internal.observability.fleet.Reporter;
import dev.distlock.internal.store.ReportStore;
import dev.distlock.internal.template.BlockingLocks;
import dev.distlock.internal.template.FutureLocks;
import dev.distlock.internal.transaction.FinishedConnections;
import dev.distlock.internal.transaction.MyBatisHook;
import dev.distlock.internal.transaction.TransactionHook;
import dev.distlock.internal.transaction.jpa.JpaHook;
import dev.distlock.internal.transaction.jpa.NewSessions;
import dev.distlock.internal.transaction.snapshot.JdbcSnapshots;
import dev.distlock.internal.transaction.snapshot.MongoSnapshots;
import org.jspecify.annotations.Nullable;

import org.springframework.context.ApplicationContext;
import org.springframework.util.ClassUtils;

/**
 * Builds the parts between the entry points and the engine. They are not beans, since
 * nothing looks them up or replaces them.
 */
final class LockRuntime {

	static final String JDBC = "org.springframework.jdbc.datasource.ConnectionHolder";

	static final String MYBATIS = "org.mybatis.spring.SqlSessionHolder";

	private static final String TASK_EXECUTOR = "distributedLockTaskExecutor";

	final Callbacks callbacks;

	final Acquirer acquirer;

	final ScopedWork scopedWork;

	final BlockingLocks blocking;

	final FutureLocks futures;

	final Reporter reporter;

	LockRuntime(LockEngine engine, @Nullable ReportStore reports, ThreadScope scope, List<LeaseHook> hookBeans,
			ApplicationContext context) {
		List<LeaseHook> hooks = withOptionalHooks(hookBeans, scope, context);
		this.callbacks = new Callbacks(() -> Optional.of(TASK_EXECUTOR)
			.filter(context::containsBean)
			.map((name) -> context.getBean(name, Executor.class)));
		this.acquirer = new Acquirer(engine, scope, this.callbacks, hooks);
		this.scopedWork = new ScopedWork(scope, hooks);
		this.blocking = new BlockingLocks(this.acquirer, scope, this.scopedWork);
		this.futures = new FutureLocks(this.acquirer, this.blocking, this.scopedWork, this.callbacks);
		this.reporter = new Reporter(engine, reports);
		Sweeps.start(engine, scope);
	}

	/** Adds a hook for each data access library that the application has. */
	private static List<LeaseHook> withOptionalHooks(List<LeaseHook> hookBeans, ThreadScope scope,
			ApplicationContext context) {
		List<LeaseHook> hooks = new ArrayList<>(hookBeans);
		if (ClassUtils.isPresent(JDBC, context.getClassLoader())) {
			// The first hook ends a snapshot that the second would otherwise refuse.
			hooks.add(new FinishedConnections(context.getBean(TransactionHook.class), scope));
			hooks.add(new JdbcSnapshots(scope));
		}
		if (ClassUtils.isPresent(MongoSnapshots.HOLDER, context.getClassLoader())) {
			hooks.add(new MongoSnapshots(scope));
		}
		if (ClassUtils.isPresent(MYBATIS, context.getClassLoader())) {
			hooks.add(new MyBatisHook());
		}
		context.getBeanProvider(NewSessions.class).ifAvailable((sessions) -> hooks.add(new JpaHook(sessions)));
		return List.copyOf(hooks);
	}

}
