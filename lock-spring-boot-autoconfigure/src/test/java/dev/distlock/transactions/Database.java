package dev.distlock.transactions;

import javax.sql.DataSource;

import jakarta.persistence.EntityManagerFactory;

import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabase;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabaseBuilder;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabaseType;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.orm.jpa.JpaTransactionManager;
import org.springframework.orm.jpa.LocalContainerEntityManagerFactoryBean;
import org.springframework.orm.jpa.persistenceunit.PersistenceManagedTypes;
import org.springframework.orm.jpa.vendor.HibernateJpaVendorAdapter;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.support.TransactionTemplate;

/** An H2 database with two accounts, under a hand-declared transaction manager. */
@EnableTransactionManagement
class Database {

	@Bean
	EmbeddedDatabase dataSource() {
		EmbeddedDatabase database = new EmbeddedDatabaseBuilder().setType(EmbeddedDatabaseType.H2)
			.generateUniqueName(true)
			.build();
		new JdbcTemplate(database).execute("""
				CREATE TABLE account (id INT PRIMARY KEY, balance INT);
				INSERT INTO account VALUES (1, 0), (2, 0);
				CREATE TABLE event (id VARCHAR)""");
		return database;
	}

	@Bean
	JdbcTemplate jdbc(DataSource source) {
		return new JdbcTemplate(source);
	}

	@Bean
	TransactionTemplate transactions(PlatformTransactionManager manager) {
		return new TransactionTemplate(manager);
	}

	static class Jdbc extends Database {

		@Bean
		PlatformTransactionManager manager(DataSource source) {
			return new JdbcTransactionManager(source);
		}

	}

	static class Jpa extends Database {

		@Bean
		LocalContainerEntityManagerFactoryBean entities(DataSource source) {
			LocalContainerEntityManagerFactoryBean factory = new LocalContainerEntityManagerFactoryBean();
			factory.setDataSource(source);
			factory.setJpaVendorAdapter(new HibernateJpaVendorAdapter());
			factory.setManagedTypes(PersistenceManagedTypes.of());
			return factory;
		}

		@Bean
		PlatformTransactionManager manager(EntityManagerFactory entities) {
			return new JpaTransactionManager(entities);
		}

	}

}
