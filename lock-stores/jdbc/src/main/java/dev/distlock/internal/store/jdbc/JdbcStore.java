package dev.distlock.internal.store.jdbc;

import java.time.Duration;
import java.util.Map;

import javax.sql.DataSource;

import dev.distlock.internal.sql.Schema;
import dev.distlock.internal.sql.Sql;
import dev.distlock.internal.store.Capabilities;
import dev.distlock.internal.store.Prefixes;
import dev.distlock.internal.store.record.RecordExecutor;

/** Keeps locks in a database, through the application's own pool. */
public final class JdbcStore extends RecordExecutor {

	public static final Capabilities CAPABILITIES = new Capabilities("The database", Map.of(
			Capabilities.Feature.MANY_PERMITS,
			"store: jdbc keeps a key's holders in one row, and so allows at most 1,000 permits. Ask for fewer, or use Redis"));

	public JdbcStore(DataSource source, Schema schema, Prefixes prefixes, Duration timeout) {
		super(new PoolConnector(new Connections(source, schema, prefixes.main(), timeout)), CAPABILITIES, prefixes,
				new Limits(4, Capabilities.FEW_PERMITS, Duration.ofMillis(250), timeout));
		prefixes.all().values().forEach(Sql::checkedPrefix);
	}

	/** The table of locks has no other records. */
	@Override
	protected String escaped(String key) {
		return key;
	}

}
