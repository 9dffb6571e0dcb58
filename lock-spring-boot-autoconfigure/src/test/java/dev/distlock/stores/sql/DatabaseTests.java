package dev.distlock.stores.sql;

import java.time.Duration;
import java.util.List;

import dev.distlock.Lease;
import dev.distlock.LockRequest;
import dev.distlock.LockUnavailableException;
import dev.distlock.internal.engine.LockEngine;
import dev.distlock.internal.sql.Dialect;
import dev.distlock.internal.store.Mode;
import dev.distlock.support.Instance;
import dev.distlock.support.Rig;
import dev.distlock.support.Slow;
import dev.distlock.support.SqlDatabase;
import dev.distlock.support.SqlServer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.boot.health.contributor.Status;

import static dev.distlock.support.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

/** The SQL store, on a server that crashes. */
@Slow
class DatabaseTests {

	@AutoClose
	private final Rig rig = new Rig();

	@ParameterizedTest
	@EnumSource(names = { "POSTGRESQL", "MARIADB" })
	void lockOutlivesACrashDuringWhichHealthIsDownAndOthersAreUnavailable(Dialect dialect) {
		SqlServer server = this.rig.own(new SqlServer(dialect));
		List<String> settings = server.newDatabase()
			.storeSettings("distributed-lock.lease-time=10m", "distributed-lock.wait-time=0",
					"spring.datasource.hikari.connection-timeout=1000");
		Instance first = this.rig.start(settings, SqlDatabase.Beans.class);
		Instance second = this.rig.start(settings, SqlDatabase.Beans.class);
		Lease lease = first.locks().acquire("key");
		assertThat(health(second)).isEqualTo(Status.UP);

		server.crash();
		assertThatExceptionOfType(LockUnavailableException.class).isThrownBy(() -> second.locks().acquire("other"));
		assertThat(health(second)).isEqualTo(Status.DOWN);
		eventually().until(() -> second.bean(LockEngine.class).isCutOffFrom(List.of("other"), Mode.EXCLUSIVE).join());

		server.start();
		eventually().until(() -> health(first).equals(Status.UP) && health(second).equals(Status.UP));
		assertThat(second.warmedUp().locks().tryAcquire("key", Duration.ofSeconds(1))).isEmpty();
		lease.close();
		second.locks().acquire(LockRequest.of("key").waitTime(Rig.PATIENCE)).close();
	}

	private static Status health(Instance instance) {
		return instance.bean(HealthIndicator.class).health().getStatus();
	}

}
