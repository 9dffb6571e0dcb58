package dev.distlock.internal.store.memory;

import dev.distlock.spi.LockStore;
import dev.distlock.tck.LockStoreContract;

/** The published tests on the in-memory store, which is its own server. */
class MemoryContractTests extends LockStoreContract {

	private final LockStore store = new MemoryLockStore();

	@Override
	protected LockStore newStore() {
		return this.store;
	}

}
