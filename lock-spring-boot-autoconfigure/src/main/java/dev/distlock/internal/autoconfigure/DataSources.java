package dev.distlock.internal.autoconfigure;

import java.lang.annotation.Annotation;

import javax.sql.DataSource;

import dev.distlock.GuardedDataSource;
import dev.distlock.LockDataSource;
import dev.distlock.internal.support.Misconfiguration;

import org.springframework.beans.factory.NoUniqueBeanDefinitionException;
import org.springframework.beans.factory.ObjectProvider;

/** Picks the {@code DataSource} of the SQL store, or of the commit guard. */
record DataSources(ObjectProvider<DataSource> locks, ObjectProvider<DataSource> guarded,
		ObjectProvider<DataSource> general) {

	DataSource ofStore() {
		return choose("distributed-lock.store=jdbc", this.locks, LockDataSource.class);
	}

	DataSource ofGuard() {
		return choose("guard-commit", this.guarded, GuardedDataSource.class);
	}

	/** Returns the marked one, or else the only or primary one. */
	private DataSource choose(String user, ObjectProvider<DataSource> marked, Class<? extends Annotation> mark) {
		try {
			return marked.getIfAvailable(() -> this.general.getIfAvailable(() -> {
				throw new Misconfiguration(user
						+ " needs a DataSource, and there is none. Add spring-boot-starter-jdbc and a driver, and set spring.datasource.url",
						null);
			}));
		}
		catch (NoUniqueBeanDefinitionException ex) {
			throw new Misconfiguration(user + " needs one DataSource, and cannot choose among " + ex.getBeanNamesFound()
					+ ". Mark exactly one with @" + mark.getSimpleName(), null);
		}
	}

}
