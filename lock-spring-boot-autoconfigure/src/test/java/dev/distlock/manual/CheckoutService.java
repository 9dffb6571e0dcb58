package dev.distlock.manual;

import dev.distlock.DistributedLock;

import org.springframework.stereotype.Service;

@Service
public class CheckoutService {

	private final Payments payments;

	public CheckoutService(Payments payments) {
		this.payments = payments;
	}

	@DistributedLock(name = "order", key = "#orderId", waitTime = "0", fallback = "alreadyInProgress")
	public String checkOut(long orderId) {
		if (!this.payments.isPaid(orderId)) {
			this.payments.charge(orderId);
		}
		return "Order " + orderId + " is paid";
	}

	String alreadyInProgress(long orderId) {
		return "Order " + orderId + " is being paid by another request";
	}

}
