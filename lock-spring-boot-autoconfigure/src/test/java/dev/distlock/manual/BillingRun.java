package dev.distlock.manual;

import java.util.List;

import org.springframework.stereotype.Service;

@Service
public class BillingRun {

	private final OrderService orders;

	public BillingRun(OrderService orders) {
		this.orders = orders;
	}

	public void payAll(List<Long> orderIds) {
		for (long orderId : orderIds) {
			// A call to another bean goes through its proxy, and takes the lock.
			this.orders.pay(orderId);
		}
	}

}
