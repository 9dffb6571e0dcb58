package dev.distlock.manual;

import java.time.Duration;
import java.util.List;

import dev.distlock.Lease;
import dev.distlock.LockRequest;
import dev.distlock.LockTemplate;

import org.springframework.stereotype.Service;

@Service
public class BatchPayments {

	private final LockTemplate locks;

	private final Payments payments;

	public BatchPayments(LockTemplate locks, Payments payments) {
		this.locks = locks;
		this.payments = payments;
	}

	// Holds the lock until the lease is closed.
	public void payAll(String batchId, List<Long> orderIds) {
		try (Lease lease = this.locks.acquire("batch:" + batchId)) {
			for (long orderId : orderIds) {
				lease.ensureHeld();
				payIfUnpaid(orderId);
			}
		}
	}

	// Holds the lock while the callback runs, as the annotation does.
	private void payIfUnpaid(long orderId) {
		LockRequest request = LockRequest.of(Long.toString(orderId)).name("order").waitTime(Duration.ofSeconds(5));
		this.locks.executeWithoutResult(request, (lease) -> {
			if (!this.payments.isPaid(orderId)) {
				this.payments.charge(orderId);
			}
		});
	}

}
