package dev.distlock.internal.store.redis;

import java.net.URI;
import java.net.URISyntaxException;
import java.util.Locale;

import org.springframework.data.redis.connection.RedisStandaloneConfiguration;

/** A {@code redis://} or {@code rediss://} URL. No message ever repeats its password. */
public record RedisUrl(RedisStandaloneConfiguration server, boolean tls) {

	private static final int DEFAULT_PORT = 6379;

	public static RedisUrl parse(String text) {
		URI uri;
		try {
			uri = new URI(text.strip()).parseServerAuthority();
		}
		catch (URISyntaxException ex) {
			throw malformed();
		}
		String scheme = String.valueOf(uri.getScheme()).toLowerCase(Locale.ROOT);
		if (!scheme.matches("rediss?") || uri.getHost() == null || uri.getPort() > 65_535 || uri.getQuery() != null
				|| !uri.getPath().matches("/?|/\\d{1,4}")) {
			throw malformed();
		}
		RedisStandaloneConfiguration server = new RedisStandaloneConfiguration(uri.getHost().toLowerCase(Locale.ROOT),
				(uri.getPort() < 0) ? DEFAULT_PORT : uri.getPort());
		server.setDatabase((uri.getPath().length() > 1) ? Integer.parseInt(uri.getPath().substring(1)) : 0);
		if (uri.getUserInfo() != null) {
			String[] user = uri.getUserInfo().split(":", 2);
			server.setUsername((user.length == 2 && !user[0].isEmpty()) ? user[0] : null);
			server.setPassword(user[user.length - 1]);
		}
		return new RedisUrl(server, scheme.equals("rediss"));
	}

	private static IllegalArgumentException malformed() {
		return new IllegalArgumentException("it must have the form redis://[user:password@]host[:port][/database], "
				+ "or rediss:// for TLS, with special characters in the password percent-encoded");
	}

	/** Two databases of one server fail together, so they have one address. */
	public String address() {
		return this.server.getHostName().replaceAll("^localhost$", "127.0.0.1") + ":" + this.server.getPort();
	}

}
