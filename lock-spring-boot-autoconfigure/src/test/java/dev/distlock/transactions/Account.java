package dev.distlock.transactions;

import javax.sql.DataSource;

import dev.distlock.support.SqlDatabase;
import jakarta.persistence.Entity;
import jakarta.persistence.EntityManager;
import jakarta.persistence.Id;
import jakarta.persistence.PersistenceContext;
import org.apache.ibatis.annotations.Select;
import org.apache.ibatis.annotations.Update;
import org.apache.ibatis.session.SqlSessionFactory;
import org.mybatis.spring.SqlSessionFactoryBean;
import org.mybatis.spring.SqlSessionTemplate;

import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.hibernate.autoconfigure.HibernateJpaAutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.orm.jpa.persistenceunit.PersistenceManagedTypes;

/** One balance, through each way of reaching a database. */
interface Account {

	int read();

	void write(int balance);

	@Import(SqlDatabase.Beans.class)
	class OnJdbc implements Account {

		private final JdbcTemplate jdbc;

		OnJdbc(JdbcTemplate jdbc) {
			this.jdbc = jdbc;
		}

		@Override
		public int read() {
			return this.jdbc.queryForObject("SELECT balance FROM account WHERE id = 1", Integer.class);
		}

		@Override
		public void write(int balance) {
			this.jdbc.update("UPDATE account SET balance = ? WHERE id = 1", balance);
		}

	}

	@Import(SqlDatabase.Beans.class)
	class OnMyBatis {

		@Bean
		Mapper mapper(DataSource source) throws Exception {
			SqlSessionFactoryBean builder = new SqlSessionFactoryBean();
			builder.setDataSource(source);
			SqlSessionFactory factory = builder.getObject();
			factory.getConfiguration().addMapper(Mapper.class);
			return new SqlSessionTemplate(factory).getMapper(Mapper.class);
		}

	}

	interface Mapper extends Account {

		@Override
		@Select("SELECT balance FROM account WHERE id = 1")
		int read();

		@Override
		@Update("UPDATE account SET balance = #{balance} WHERE id = 1")
		void write(int balance);

	}

	@Import(SqlDatabase.Beans.class)
	@ImportAutoConfiguration(HibernateJpaAutoConfiguration.class)
	class OnJpa implements Account {

		@PersistenceContext
		private EntityManager entities;

		@Bean
		static PersistenceManagedTypes types() {
			return PersistenceManagedTypes.of(Row.class.getName());
		}

		@Override
		public int read() {
			return this.entities.find(Row.class, 1).balance;
		}

		@Override
		public void write(int balance) {
			this.entities.find(Row.class, 1).balance = balance;
		}

	}

	@Entity(name = "account")
	class Row {

		@Id
		int id;

		int balance;

	}

}
