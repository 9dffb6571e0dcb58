package dev.distlock.internal.sql;

import java.sql.SQLException;

import javax.sql.DataSource;

import com.zaxxer.hikari.HikariDataSource;
import com.zaxxer.hikari.HikariPoolMXBean;
import org.jspecify.annotations.Nullable;

import org.springframework.util.ClassUtils;

/** What Hikari tells about itself. Of any other {@code DataSource}, nothing is known. */
public final class Pool {

	private static final boolean HAS_HIKARI = ClassUtils.isPresent("com.zaxxer.hikari.HikariDataSource",
			Pool.class.getClassLoader());

	private Pool() {
	}

	/** Whether the pool is known to have at most this many threads waiting. */
	public static boolean hasAtMostWaiting(int threads, DataSource source) {
		Load load = loadOf(source);
		return load != null && load.waiting() <= threads;
	}

	/** Whether the pool is known to be able to lend this many more connections. */
	public static boolean hasFree(int connections, DataSource source) {
		Load load = loadOf(source);
		return load != null && load.free() >= connections;
	}

	private static @Nullable Load loadOf(DataSource source) {
		try {
			HikariDataSource pool = isHikari(source) ? source.unwrap(HikariDataSource.class) : null;
			HikariPoolMXBean counts = (pool != null) ? pool.getHikariPoolMXBean() : null;
			if (pool == null || counts == null) {
				return null;
			}
			return new Load(pool.getMaximumPoolSize() - counts.getActiveConnections(),
					counts.getThreadsAwaitingConnection());
		}
		catch (SQLException | RuntimeException ex) {
			return null;
		}
	}

	static Settings settingsOf(DataSource source) throws SQLException {
		if (!isHikari(source)) {
			return new Settings(null, null, null, null);
		}
		HikariDataSource pool = source.unwrap(HikariDataSource.class);
		return new Settings(pool.getJdbcUrl(), pool.getCatalog(), pool.getSchema(), pool.getConnectionInitSql());
	}

	private static boolean isHikari(DataSource source) throws SQLException {
		return HAS_HIKARI && source.isWrapperFor(HikariDataSource.class);
	}

	private record Load(int free, int waiting) {
	}

	/** How the pool sets up a new connection, in the order in which it does so. */
	record Settings(@Nullable String url, @Nullable String catalog, @Nullable String schema, @Nullable String initSql) {
	}

}
