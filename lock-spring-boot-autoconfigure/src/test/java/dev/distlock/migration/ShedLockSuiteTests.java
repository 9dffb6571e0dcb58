package dev.distlock.migration;

import dev.distlock.support.Docs;
import dev.distlock.support.Instance;
import dev.distlock.support.RedisServer;
import net.javacrumbs.shedlock.core.ExtensibleLockProvider;
import net.javacrumbs.shedlock.test.support.AbstractExtensibleLockProviderIntegrationTest;
import org.junit.jupiter.api.AutoClose;

import static org.assertj.core.api.Assertions.assertThat;

/** ShedLock's own tests of a provider. They leave locks held, so there is no Rig here. */
class ShedLockSuiteTests extends AbstractExtensibleLockProviderIntegrationTest {

	@AutoClose
	private static final Servers SERVERS = new Servers();

	@Override
	protected ExtensibleLockProvider getLockProvider() {
		return SERVERS.app.bean(ExtensibleLockProvider.class);
	}

	@Override
	protected void assertLocked(String name) {
		assertThat(timeToLive(name)).as("the key's time to live").isPositive();
	}

	@Override
	protected void assertUnlocked(String name) {
		assertThat(timeToLive(name)).as("the answer for a key that does not exist").isEqualTo(-2);
	}

	private static long timeToLive(String name) {
		return SERVERS.redis.call((it) -> it.pttl("job-lock:default:" + name));
	}

	private static final class Servers implements AutoCloseable {

		final RedisServer redis = new RedisServer();

		final Instance app = new Instance(Docs.on(this.redis, Docs.settings("migrating.md", "## ShedLock")),
				(context) -> {
				})
			.warmedUp();

		@Override
		public void close() {
			try (this.redis) {
				this.app.close();
			}
		}

	}

}
