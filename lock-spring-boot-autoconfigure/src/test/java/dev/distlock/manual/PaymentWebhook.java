package dev.distlock.manual;

import dev.distlock.DistributedLock;

import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;

@Service
public class PaymentWebhook {

	private final JdbcTemplate jdbc;

	public PaymentWebhook(JdbcTemplate jdbc) {
		this.jdbc = jdbc;
	}

	@DistributedLock(name = "webhook", key = "#eventId")
	@Transactional
	public void onPayment(String eventId) {
		if (this.jdbc.queryForList("SELECT id FROM event WHERE id = ?", eventId).isEmpty()) {
			this.jdbc.update("INSERT INTO event VALUES (?)", eventId);
			// Handle the event here, in the same transaction.
		}
	}

}
