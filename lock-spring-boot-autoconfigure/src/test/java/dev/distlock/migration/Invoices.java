package dev.distlock.migration;

import dev.distlock.DistributedLock;
import dev.distlock.manual.Payments;

import org.springframework.stereotype.Service;

@Service
public class Invoices {

	private final Payments payments;

	public Invoices(Payments payments) {
		this.payments = payments;
	}

	// Was @Lock4j(name = "invoice", keys = "#id", expire = 30000, acquireTimeout = 0)
	@DistributedLock(key = "'lock4j:invoice#' + #id", waitTime = "0s")
	public void settle(long id) {
		this.payments.charge(id);
	}

}
