package dev.distlock.manual;

import dev.distlock.LockListener;

import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.stereotype.Component;

@Component
public class LockAudit implements LockListener {

	private final JdbcTemplate jdbc;

	public LockAudit(JdbcTemplate jdbc) {
		this.jdbc = jdbc;
	}

	@Override
	public void onEvent(Event event) {
		if (event.type() == Type.LOST || event.type() == Type.PROCEEDED) {
			for (String key : event.keys()) {
				this.jdbc.update("INSERT INTO lock_audit VALUES (?, ?)", event.type().name(), key);
			}
		}
	}

}
