package dev.distlock.internal.transaction.jpa;

import java.sql.Connection;
import java.util.Map;
import java.util.function.Predicate;

import javax.sql.DataSource;

import dev.distlock.internal.transaction.guard.Orm;
import org.jspecify.annotations.Nullable;

import org.springframework.orm.jpa.EntityManagerFactoryInfo;
import org.springframework.orm.jpa.EntityManagerHolder;
import org.springframework.orm.jpa.JpaTransactionManager;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Shows the commit guard JPA's transaction manager, and open-in-view's connection. */
public final class JpaOrm implements Orm {

	private final LoadTimes loadTimes;

	public JpaOrm(NewSessions sessions) {
		this.loadTimes = sessions.loadTimes;
	}

	@Override
	public void guardInUse() {
		this.loadTimes.start();
	}

	@Override
	public @Nullable DataSource dataSourceOf(Object manager) {
		return (manager instanceof JpaTransactionManager jpa) ? jpa.getDataSource() : null;
	}

	@Override
	public @Nullable Connection connectionKept(Predicate<DataSource> source) {
		for (Map.Entry<Object, Object> bound : TransactionSynchronizationManager.getResourceMap().entrySet()) {
			if (bound.getKey() instanceof EntityManagerFactoryInfo factory && factory.getDataSource() != null
					&& source.test(factory.getDataSource()) && bound.getValue() instanceof EntityManagerHolder holder) {
				HibernateSession session = JpaHook.sessionOf(holder);
				return (session != null) ? session.idleConnection() : null;
			}
		}
		return null;
	}

	@Override
	public boolean flushesAtCommit() {
		return JpaHook.sessions().stream().noneMatch(HibernateSession::flushesOnlyWhenTold);
	}

}
