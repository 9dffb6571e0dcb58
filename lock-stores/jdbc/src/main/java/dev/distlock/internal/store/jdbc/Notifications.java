package dev.distlock.internal.store.jdbc;

import java.lang.System.Logger.Level;
import java.nio.charset.StandardCharsets;
import java.sql.SQLException;
import java.util.Base64;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

import dev.distlock.internal.sql.Sql;
import org.postgresql.PGConnection;
import org.postgresql.PGNotification;

/**
 * Wake-ups on PostgreSQL. Each instance has a channel of its own. A message is a key in
 * Base64, since the database's encoding may lack some of its characters.
 */
final class Notifications {

	private static final System.Logger LOG = System.getLogger(Notifications.class.getName());

	private static final String CHANNEL = "distlock:wake:";

	private static final int CHECK_MILLIS = 20;

	private Notifications() {
	}

	static void send(Sql sql, String instanceId, String key) {
		try {
			sql.query("SELECT pg_notify(?, ?)", (row) -> true, CHANNEL + instanceId,
					Base64.getEncoder().encodeToString(Sql.bytes(key)));
		}
		catch (SQLException ex) {
			LOG.log(Level.DEBUG, "A wake-up could not be sent; waiters also poll", ex);
		}
	}

	/** Unless it throws, it leaves no subscription and no message on the connection. */
	static void listen(Sql sql, String instanceId, Consumer<String> keys, BooleanSupplier goOn) throws SQLException {
		if (!sql.connection().isWrapperFor(PGConnection.class)) {
			return;
		}
		PGConnection connection = sql.connection().unwrap(PGConnection.class);
		String channel = CHANNEL + instanceId;
		sql.update("LISTEN " + connection.escapeIdentifier(channel));
		while (goOn.getAsBoolean()) {
			passOn(connection.getNotifications(CHECK_MILLIS), channel, keys);
		}
		sql.update("UNLISTEN " + connection.escapeIdentifier(channel));
		passOn(connection.getNotifications(), channel, keys);
	}

	private static void passOn(PGNotification[] messages, String channel, Consumer<String> keys) {
		for (PGNotification message : messages) {
			if (message.getName().equals(channel)) {
				keys.accept(new String(Base64.getDecoder().decode(message.getParameter()), StandardCharsets.UTF_8));
			}
		}
	}

}
