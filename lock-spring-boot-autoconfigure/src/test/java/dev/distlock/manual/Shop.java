package dev.distlock.manual;

import javax.sql.DataSource;

import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabase;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabaseBuilder;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabaseType;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.annotation.EnableTransactionManagement;

/** What the manual's examples expect of the application around them. */
@EnableTransactionManagement
class Shop {

	@Bean
	EmbeddedDatabase dataSource() {
		EmbeddedDatabase database = new EmbeddedDatabaseBuilder().setType(EmbeddedDatabaseType.H2)
			.generateUniqueName(true)
			.build();
		new JdbcTemplate(database).execute("""
				CREATE TABLE account (id INT PRIMARY KEY, balance INT, fence BIGINT NOT NULL DEFAULT 0);
				INSERT INTO account (id, balance) VALUES (1, 10), (2, 10), (3, 10);
				CREATE TABLE event (id VARCHAR);
				CREATE TABLE report (total INT)""");
		return database;
	}

	@Bean
	JdbcTemplate jdbc(DataSource source) {
		return new JdbcTemplate(source);
	}

	@Bean
	JdbcTransactionManager transactionManager(DataSource source) {
		return new JdbcTransactionManager(source);
	}

	@Bean
	FakePayments payments() {
		return new FakePayments();
	}

}
