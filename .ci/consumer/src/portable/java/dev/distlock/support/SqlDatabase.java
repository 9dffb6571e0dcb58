package dev.distlock.support;

import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/** Stands in for the library's fixture, which needs Spring Boot 4. */
public record SqlDatabase(String url) {

	public static SqlDatabase on(SqlServer.Product product) {
		return SqlServer.shared(product).newDatabase();
	}

	public JdbcTemplate jdbc() {
		return new JdbcTemplate(new DriverManagerDataSource(this.url));
	}

}
