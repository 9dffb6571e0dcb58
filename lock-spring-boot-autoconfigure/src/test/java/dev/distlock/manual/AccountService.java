package dev.distlock.manual;

import dev.distlock.DistributedLock;

import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;

@Service
public class AccountService {

	private final JdbcTemplate jdbc;

	public AccountService(JdbcTemplate jdbc) {
		this.jdbc = jdbc;
	}

	@DistributedLock(name = "account", key = "#accountId")
	@Transactional
	public void deposit(long accountId, int amount) {
		int balance = this.jdbc.queryForObject("SELECT balance FROM account WHERE id = ?", Integer.class, accountId);
		this.jdbc.update("UPDATE account SET balance = ? WHERE id = ?", balance + amount, accountId);
	}

}
