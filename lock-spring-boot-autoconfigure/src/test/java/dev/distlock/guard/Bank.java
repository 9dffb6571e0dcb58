package dev.distlock.guard;

import dev.distlock.DistributedLock;
import dev.distlock.support.SqlDatabase;
import jakarta.persistence.Entity;
import jakarta.persistence.EntityManager;
import jakarta.persistence.Id;
import jakarta.persistence.PersistenceContext;

import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.hibernate.autoconfigure.HibernateJpaAutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.orm.jpa.persistenceunit.PersistenceManagedTypes;
import org.springframework.transaction.annotation.Transactional;

/**
 * An account as a list of balances, which starts at 40. Nothing is ever updated, so no
 * isolation level sees a conflict, and only the guard can stop a stale holder.
 */
class Bank {

	private final JdbcTemplate jdbc;

	Bank(JdbcTemplate jdbc) {
		this.jdbc = jdbc;
	}

	@DistributedLock(key = "'account'", guardCommit = true, waitTime = "40s")
	@Transactional
	public void deposit(int amount, Runnable afterRead) {
		int balance = balance();
		afterRead.run();
		write(balance + amount);
	}

	public int balance() {
		return this.jdbc.queryForObject("SELECT MAX(balance) FROM entry", Integer.class);
	}

	public void write(int balance) {
		this.jdbc.update("INSERT INTO entry (balance) VALUES (?)", balance);
	}

	/** It writes at the flush. */
	static class OnJpa extends Bank {

		@PersistenceContext
		private EntityManager entities;

		OnJpa(JdbcTemplate jdbc) {
			super(jdbc);
		}

		@Override
		public void write(int balance) {
			Entry entry = new Entry();
			entry.balance = balance;
			this.entities.persist(entry);
		}

	}

	@Entity(name = "entry")
	static class Entry {

		@Id
		int balance;

	}

	@Import({ OnJpa.class, SqlDatabase.Beans.class })
	@ImportAutoConfiguration(HibernateJpaAutoConfiguration.class)
	static class Jpa {

		@Bean
		PersistenceManagedTypes types() {
			return PersistenceManagedTypes.of(Entry.class.getName());
		}

	}

	@Import({ Bank.class, SqlDatabase.Beans.class })
	static class Jdbc {

	}

}
