package dev.distlock.manual;

import dev.distlock.DistributedLock;

import org.springframework.stereotype.Service;

@Service
public class OrderService {

	private final Payments payments;

	public OrderService(Payments payments) {
		this.payments = payments;
	}

	@DistributedLock(name = "order", key = "#orderId")
	public void pay(long orderId) {
		if (!this.payments.isPaid(orderId)) {
			this.payments.charge(orderId);
		}
	}

}
