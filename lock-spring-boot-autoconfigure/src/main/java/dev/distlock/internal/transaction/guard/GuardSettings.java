package dev.distlock.internal.transaction.guard;

import java.util.Collection;

import javax.sql.DataSource;

import dev.distlock.internal.sql.Schema;
import dev.distlock.internal.store.Inspector;

/**
 * What the guard works with.
 *
 * @param managers all of the application's blocking transaction managers
 * @param prefix comes before every key
 * @param application is written into each claim, since only the same application's
 * instances may prune it
 */
public record GuardSettings(DataSource source, Collection<?> managers, Orm orm, Inspector store, Schema schema,
		String prefix, String application) {
}
