package dev.distlock.internal.autoconfigure;

import java.lang.annotation.Annotation;

import javax.sql.DataSource;

import dev.distlock.internal.support.Misconfiguration;

import org.springframework.beans.factory.NoUniqueBeanDefinitionException;
import org.springframework.beans.factory.ObjectProvider;

/** Picks the {@code DataSource} of the SQL store, or of the commit guard. */
final class DataSources {

	private DataSources() {
	}

	/** Returns the marked one, or else the only or primary one. */
	static DataSource choose(String user, ObjectProvider<DataSource> marked, Class<? extends Annotation> mark,
			ObjectProvider<DataSource> general) {
		try {
			return marked.getIfAvailable(() -> general.getIfAvailable(() -> {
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
