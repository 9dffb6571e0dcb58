package dev.distlock.test;

import dev.distlock.DistributedLock;

/** A user's service. */
class Orders {

	@DistributedLock(name = "order", key = "#id")
	public void pay(long id, Runnable charge) {
		charge.run();
	}

}
