package dev.distlock.stores.sql;

import dev.distlock.internal.sql.Dialect;
import dev.distlock.support.Slow;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;

/** The contract on the SQL store. */
class SqlStoreTests {

	@Nested
	class H2 extends SqlLockContract {

		H2() {
			super(Dialect.H2);
		}

		@Test
		void fiftyCallersGetThroughALazyProxyToo() throws Exception {
			assertFiftyCallersGetThrough("lazy");
		}

	}

	@Slow
	@Nested
	class Postgres extends SqlLockContract {

		Postgres() {
			super(Dialect.POSTGRESQL);
		}

	}

	@Slow
	@Nested
	class Maria extends SqlLockContract {

		Maria() {
			super(Dialect.MARIADB);
		}

	}

	@Slow
	@Nested
	class MySql extends SqlLockContract {

		MySql() {
			super(Dialect.MYSQL);
		}

	}

}
