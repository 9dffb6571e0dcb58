package dev.distlock.manual;

import dev.distlock.DistributedLock;

import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;

@Service
public class TransferService {

	private final JdbcTemplate jdbc;

	public TransferService(JdbcTemplate jdbc) {
		this.jdbc = jdbc;
	}

	@DistributedLock(name = "account", key = "{#from, #to}")
	@Transactional
	public void transfer(long from, long to, int amount) {
		setBalance(from, balance(from) - amount);
		setBalance(to, balance(to) + amount);
	}

	private int balance(long id) {
		return this.jdbc.queryForObject("SELECT balance FROM account WHERE id = ?", Integer.class, id);
	}

	private void setBalance(long id, int balance) {
		this.jdbc.update("UPDATE account SET balance = ? WHERE id = ?", balance, id);
	}

}
