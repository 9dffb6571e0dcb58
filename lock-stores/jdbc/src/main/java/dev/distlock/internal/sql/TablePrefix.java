package dev.distlock.internal.sql;

import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

import dev.distlock.internal.support.LogText;
import dev.distlock.internal.support.Misconfiguration;
import org.jspecify.annotations.Nullable;

/**
 * The setting {@code jdbc.table-prefix}. It becomes part of statements, so only plain
 * names get past {@link #parse}.
 *
 * @param schema null if the setting names none
 * @param name what each table's own name begins with
 */
public record TablePrefix(@Nullable String schema, String name) {

	public static final String DEFAULT = "distlock_";

	/** PostgreSQL would cut a name after 63 characters, and say nothing. */
	private static final Pattern FORM = Pattern
		.compile("(?:(?:([a-zA-Z_]\\w{0,62})|(\"[\\w-]{1,63}\"))\\.)?([a-zA-Z_]\\w{0,49})");

	/**
	 * Letter case counts only in quotes, even on a MySQL server that tells cases apart.
	 */
	public static TablePrefix parse(String typed) {
		Matcher parts = FORM.matcher(typed.strip());
		if (!parts.matches()) {
			throw new Misconfiguration("distributed-lock.jdbc.table-prefix is " + LogText.of(typed)
					+ ", which cannot begin a table's name. Use 1 to 50 ASCII letters, digits and underscores, with no digit first,"
					+ " after an optional schema: distlock_, locks.distlock_ or \"My-Locks\".distlock_", null);
		}
		return new TablePrefix((parts.group(1) != null) ? parts.group(1).toLowerCase(Locale.ROOT) : parts.group(2),
				parts.group(3).toLowerCase(Locale.ROOT));
	}

}
