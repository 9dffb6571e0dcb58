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
		try {
			HikariPoolMXBean pool = isHikari(source) ? source.unwrap(HikariDataSource.class).getHikariPoolMXBean()
					: null;
			return pool != null && pool.getThreadsAwaitingConnection() <= threads;
		}
		catch (SQLException | RuntimeException ex) {
			return false;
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

	/** How the pool sets up a new connection, in the order in which it does so. */
	record Settings(@Nullable String url, @Nullable String catalog, @Nullable String schema, @Nullable String initSql) {
	}

}
