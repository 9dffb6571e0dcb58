package dev.distlock.manual;

import java.time.Duration;

import dev.distlock.Lease;
import dev.distlock.LockRequest;
import dev.distlock.LockTemplate;

import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.stereotype.Service;

@Service
public class EditSessions {

	private final LockTemplate locks;

	private final JdbcTemplate jdbc;

	public EditSessions(LockTemplate locks, JdbcTemplate jdbc) {
		this.locks = locks;
		this.jdbc = jdbc;
	}

	// The first request gives the returned text to its client.
	public String begin(String articleId) {
		try (Lease lease = this.locks.acquire(LockRequest.of(articleId).name("article"))) {
			return lease.handOver(Duration.ofMinutes(10));
		}
	}

	// The second request brings it back, to any instance.
	public void save(String articleId, String body, String handedOver) {
		try (Lease lease = this.locks.resume(handedOver)) {
			if (!lease.keys().contains("article:" + articleId)) {
				throw new IllegalArgumentException("That text is for another lock");
			}
			this.jdbc.update("UPDATE article SET body = ? WHERE id = ?", body, articleId);
		}
	}

}
