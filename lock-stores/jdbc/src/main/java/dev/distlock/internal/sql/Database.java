package dev.distlock.internal.sql;

/**
 * What has been found out about one database, and holds for every connection to it.
 *
 * @param tablePrefix comes before each table's name, and begins with the schema
 * @param clockOffset microseconds that are added to UTC
 * @param sharesSessions whether a pooler such as PgBouncer may give each transaction
 * another session, which lacks the statements that were prepared in the last one
 */
public record Database(Dialect dialect, String tablePrefix, long clockOffset, boolean sharesSessions) {

	/**
	 * Fills in <code>{now}</code> and <code>{limit}</code>, and renames the tables, which
	 * statements call by their default names.
	 */
	String expand(String sql) {
		return sql.replace("{now}", "(" + this.dialect.now() + " + " + this.clockOffset + ")")
			.replace("{limit}", this.dialect.isMySql() ? "LIMIT ?" : "FETCH FIRST ? ROWS ONLY")
			.replace(TablePrefix.DEFAULT, this.tablePrefix);
	}

}
