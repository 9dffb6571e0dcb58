package com.example.shop;

import java.time.Duration;

import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import dev.distlock.mongodb.MongoLockStore;
import dev.distlock.spi.LockStore;
import dev.distlock.support.MongoServers;
import dev.distlock.tck.LockStoreContract;
import org.junit.jupiter.api.AutoClose;

/** The published tests, with this Boot's driver and JUnit. */
class MongoContractTests extends LockStoreContract {

	@AutoClose
	private final MongoServers server = MongoServers.standalone();

	@AutoClose
	private final MongoClient client = MongoClients.create(this.server.newDatabase());

	@Override
	protected LockStore newStore() {
		return new MongoLockStore(this.client, "shop", Duration.ofSeconds(20));
	}

}
