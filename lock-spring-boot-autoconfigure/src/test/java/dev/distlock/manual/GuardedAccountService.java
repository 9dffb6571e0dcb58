package dev.distlock.manual;

import dev.distlock.DistributedLock;

import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;

@Service
public class GuardedAccountService {

	private final JdbcTemplate jdbc;

	public GuardedAccountService(JdbcTemplate jdbc) {
		this.jdbc = jdbc;
	}

	@DistributedLock(name = "account", key = "#id", guardCommit = true)
	@Transactional
	public void deposit(long id, int amount) {
		int balance = this.jdbc.queryForObject("SELECT balance FROM account WHERE id = ?", Integer.class, id);
		this.jdbc.update("UPDATE account SET balance = ? WHERE id = ?", balance + amount, id);
	}

}
