package dev.distlock.manual;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

class FakePayments implements Payments {

	final List<Long> charged = new CopyOnWriteArrayList<>();

	@Override
	public boolean isPaid(long orderId) {
		return this.charged.contains(orderId);
	}

	@Override
	public void charge(long orderId) {
		this.charged.add(orderId);
	}

}
