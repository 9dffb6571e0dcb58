package dev.distlock.internal.store.jdbc;

import java.sql.SQLException;

import dev.distlock.internal.sql.Schema;
import dev.distlock.internal.sql.Sql;
import dev.distlock.internal.store.StoreException;
import dev.distlock.internal.store.StoreException.Kind;
import dev.distlock.internal.store.record.Conflict;
import dev.distlock.internal.support.LogText;
import org.jspecify.annotations.Nullable;

/** Runs one thread's statements on one connection, and remembers a failure. */
final class Statements {

	final Sql sql;

	private @Nullable SQLException failure;

	Statements(Sql sql) {
		this.sql = sql;
	}

	<T> T run(Sql.Task<T> task) {
		try {
			return task.run(this.sql);
		}
		catch (SQLException ex) {
			if (this.sql.dialect().isConflict(ex)) {
				throw new Conflict(ex);
			}
			this.failure = ex;
			throw new StoreException(Schema.isRefusal(ex) ? Kind.DENIED : Kind.UNKNOWN,
					"The database failed: " + LogText.of(String.valueOf(ex.getMessage())), ex);
		}
	}

	/** Throws if a statement has failed, since the connection must not be used again. */
	void throwIfFailed() throws SQLException {
		if (this.failure != null) {
			throw this.failure;
		}
	}

}
