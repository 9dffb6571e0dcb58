package dev.distlock.guard;

import dev.distlock.internal.sql.Dialect;
import dev.distlock.support.Slow;
import org.junit.jupiter.api.Nested;

/** The guard on each database. */
class GuardTests {

	@Nested
	class H2 extends GuardContract {

		H2() {
			super(Dialect.H2);
		}

	}

	@Slow
	@Nested
	class Postgres extends GuardContract {

		Postgres() {
			super(Dialect.POSTGRESQL);
		}

	}

	@Slow
	@Nested
	class Maria extends GuardContract {

		Maria() {
			super(Dialect.MARIADB);
		}

	}

}
