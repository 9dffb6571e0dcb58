package dev.distlock.internal.transaction.guard;

import java.sql.Connection;
import java.util.function.Predicate;

import javax.sql.DataSource;

import org.jspecify.annotations.Nullable;

/** What the guard needs to know of JPA, which the application may not have. */
public interface Orm {

	Orm NONE = new Orm() {
	};

	/** The application guards a lock, so it matters when its entities were loaded. */
	default void guardInUse() {
	}

	/** Returns null for a transaction manager that is not a JPA one. */
	default @Nullable DataSource dataSourceOf(Object manager) {
		return null;
	}

	/** False if this thread has asked for its changes not to be written by a commit. */
	default boolean flushesAtCommit() {
		return true;
	}

	/** Returns a connection that open-in-view keeps for this thread, if there is one. */
	default @Nullable Connection connectionKept(Predicate<DataSource> source) {
		return null;
	}

}
