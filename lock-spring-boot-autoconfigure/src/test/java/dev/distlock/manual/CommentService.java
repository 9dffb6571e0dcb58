package dev.distlock.manual;

import dev.distlock.DistributedLock;

import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;

@Service
public class CommentService {

	private final JdbcTemplate jdbc;

	public CommentService(JdbcTemplate jdbc) {
		this.jdbc = jdbc;
	}

	@DistributedLock(name = "comment", key = "#userId", waitTime = "0", minHoldTime = "10s",
			minHoldOnlyOnSuccess = true)
	@Transactional
	public void post(long userId, String text) {
		if (text.isBlank()) {
			throw new IllegalArgumentException("The comment is empty");
		}
		this.jdbc.update("INSERT INTO comment VALUES (?, ?)", userId, text);
	}

}
