package dev.distlock.manual;

import java.util.List;

import dev.distlock.LockRequest;
import dev.distlock.LockUnavailableException;
import dev.distlock.support.Docs;
import dev.distlock.support.Instance;
import dev.distlock.support.RedisServer;
import dev.distlock.support.Rig;
import dev.distlock.test.InMemoryLocks;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

import org.springframework.jdbc.core.JdbcTemplate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

/** The manual's examples that run with no Redis to reach. */
class OutageExampleTests {

	@AutoClose
	private final Rig rig = new Rig();

	@Test
	void methodProceedsInAnOutageAndTheListenerRecordsIt() {
		RedisServer redis = this.rig.own(new RedisServer());
		Instance shop = this.rig.start(redis.settings(), Shop.class, SearchIndex.class, LockAudit.class).warmedUp();
		JdbcTemplate jdbc = shop.bean(JdbcTemplate.class);
		jdbc.execute("CREATE TABLE lock_audit (type VARCHAR, lock_key VARCHAR)");
		shop.bean(SearchIndex.class).reindex(6);
		redis.kill();
		assertThat(shop.bean(SearchIndex.class).reindex(7)).isEqualTo("Indexed product 7");
		Rig.eventually()
			.untilAsserted(
					() -> assertThat(jdbc.queryForList("SELECT type || ' ' || lock_key FROM lock_audit", String.class))
						.containsExactly("PROCEEDED reindex:7"));
	}

	@Test
	void settingLetsOnlyAnnotatedMethodsProceed() {
		List<String> settings = Rig.with(Docs.settings("guarantees.md", "## Outages"), "distributed-lock.wait-time=0");
		try (InMemoryLocks locks = new InMemoryLocks(settings.toArray(String[]::new))) {
			Catalogue catalogue = locks.proxy(new Catalogue());
			locks.setUnavailable(true);
			catalogue.rebuild();
			assertThatExceptionOfType(LockUnavailableException.class)
				.isThrownBy(() -> locks.template().acquire(LockRequest.named("catalogue")));
		}
	}

}
