package dev.distlock.manual;

public interface Payments {

	boolean isPaid(long orderId);

	void charge(long orderId);

}
