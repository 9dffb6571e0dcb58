package dev.distlock.sample.demo;

import java.util.function.LongUnaryOperator;

import dev.distlock.DistributedLock;

import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;

/** Balances in a database, changed by a plain read and a plain write. */
@Service
class Accounts {

	static final String LOCK = "account";

	private final JdbcClient jdbc;

	Accounts(JdbcClient jdbc) {
		this.jdbc = jdbc;
	}

	/**
	 * If another holder has taken over, this rolls back with {@code LockLostException},
	 * and the caller can try again.
	 */
	@DistributedLock(name = LOCK, key = "#id", guardCommit = true)
	@Transactional
	public long update(String id, LongUnaryOperator change) {
		long balance = change.applyAsLong(balance(id));
		this.jdbc.sql("UPDATE account SET balance = ? WHERE id = ?").params(balance, id).update();
		return balance;
	}

	/**
	 * With no transaction to check, this writes even if another holder has taken over.
	 */
	@DistributedLock(name = LOCK, key = "#id")
	public long updateWithoutGuard(String id, LongUnaryOperator change) {
		long balance = change.applyAsLong(balance(id));
		this.jdbc.sql("UPDATE account SET balance = ? WHERE id = ?").params(balance, id).update();
		return balance;
	}

	long balance(String id) {
		return this.jdbc.sql("SELECT balance FROM account WHERE id = ?").param(id).query(Long.class).single();
	}

	void open(String id, long balance) {
		// Each run opens one, so the rows must not pile up.
		this.jdbc.sql("DELETE FROM account WHERE opened < CURRENT_TIMESTAMP - INTERVAL '1' HOUR").update();
		this.jdbc.sql("MERGE INTO account KEY (id) VALUES (?, ?, CURRENT_TIMESTAMP)").params(id, balance).update();
	}

}
