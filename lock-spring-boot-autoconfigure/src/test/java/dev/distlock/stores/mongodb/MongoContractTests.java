package dev.distlock.stores.mongodb;

import java.time.Duration;

import com.mongodb.client.MongoClients;
import dev.distlock.mongodb.MongoLockStore;
import dev.distlock.spi.LockStore;
import dev.distlock.support.MongoServers;
import dev.distlock.support.Rig;
import dev.distlock.support.Slow;
import dev.distlock.tck.LockStoreContract;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Nested;

import static dev.distlock.support.Rig.PATIENCE;

/** The published tests, through clients whose defaults would break them. */
@Slow
class MongoContractTests {

	@Nested
	class Standalone extends Cases {

		Standalone() {
			super(MongoServers.standalone());
		}

	}

	@Nested
	class ReplicaSet extends Cases {

		ReplicaSet() {
			super(MongoServers.replicaSet(3, Duration.ofSeconds(10)));
		}

	}

	abstract static class Cases extends LockStoreContract {

		@AutoClose
		private final Rig rig = new Rig();

		private final String uri;

		Cases(MongoServers servers) {
			this.uri = this.rig.own(servers).newDatabase() + "&w=0&readPreference=secondaryPreferred";
		}

		@Override
		protected LockStore newStore() {
			return new MongoLockStore(this.rig.own(MongoClients.create(this.uri)), "shop", PATIENCE);
		}

	}

}
