package dev.distlock.migration;

import dev.distlock.DistributedLock;
import dev.distlock.manual.Payments;
import org.redisson.api.RLock;
import org.redisson.api.RedissonClient;

import org.springframework.stereotype.Service;

@Service
public class DoublyLockedPayments {

	private final RedissonClient redisson;

	private final Payments payments;

	public DoublyLockedPayments(RedissonClient redisson, Payments payments) {
		this.redisson = redisson;
		this.payments = payments;
	}

	@DistributedLock(name = "order", key = "#orderId")
	public void pay(long orderId) {
		RLock old = this.redisson.getLock("order:" + orderId);
		old.lock();
		try {
			this.payments.charge(orderId);
		}
		finally {
			old.unlock();
		}
	}

}
