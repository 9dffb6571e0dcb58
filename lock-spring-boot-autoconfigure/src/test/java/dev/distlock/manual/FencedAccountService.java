package dev.distlock.manual;

import dev.distlock.LockRequest;
import dev.distlock.LockTemplate;
import dev.distlock.OnLost;

import org.springframework.dao.ConcurrencyFailureException;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.stereotype.Service;

@Service
public class FencedAccountService {

	private final LockTemplate locks;

	private final JdbcTemplate jdbc;

	public FencedAccountService(LockTemplate locks, JdbcTemplate jdbc) {
		this.locks = locks;
		this.jdbc = jdbc;
	}

	public void deposit(long id, int amount) {
		LockRequest account = LockRequest.of(Long.toString(id)).name("account").fenced().onLost(OnLost.LOG);
		this.locks.executeWithoutResult(account, (lease) -> {
			long fence = lease.fencingToken();
			updateOrStop("UPDATE account SET fence = ? WHERE id = ? AND fence <= ?", fence, id, fence);
			int balance = this.jdbc.queryForObject("SELECT balance FROM account WHERE id = ?", Integer.class, id);
			updateOrStop("UPDATE account SET balance = ? WHERE id = ? AND fence = ?", balance + amount, id, fence);
		});
	}

	private void updateOrStop(String sql, Object... arguments) {
		if (this.jdbc.update(sql, arguments) == 0) {
			throw new ConcurrencyFailureException("A later lock holder has claimed the account");
		}
	}

}
