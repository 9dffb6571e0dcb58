package dev.distlock.manual;

import java.util.List;

import javax.sql.DataSource;

import dev.distlock.LockRequest;
import dev.distlock.support.Docs;
import dev.distlock.support.Instance;
import dev.distlock.support.Rig;
import dev.distlock.support.Slow;
import dev.distlock.support.SqlDatabase;
import dev.distlock.support.SqlServer;
import org.apache.ibatis.annotations.Mapper;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.mybatis.spring.SqlSessionFactoryBean;
import org.mybatis.spring.annotation.MapperScan;

import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.transaction.support.TransactionTemplate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

/** The page on transactions, with its MyBatis example on MySQL's defaults. */
@Slow
class WalletExampleTests extends ManualTestCase {

	private SqlDatabase database;

	@BeforeEach
	void createWallet() {
		this.database = SqlDatabase.on(SqlServer.Product.MYSQL);
		this.database.jdbc().execute("CREATE TABLE wallet (id BIGINT PRIMARY KEY, balance INT)");
		this.database.jdbc().execute("INSERT INTO wallet VALUES (1, 0)");
	}

	@Test
	void depositsOnTwoInstancesAllCount() throws Exception {
		try (Instance first = shop(List.of()); Instance second = shop(List.of())) {
			this.rig.inParallel(16,
					(number) -> ((number % 2 == 0) ? first : second).bean(WalletService.class).deposit(1, 5));
		}
		assertThat(balance()).isEqualTo(80);
	}

	@Test
	void callerThatHasReadIsRefused() {
		try (Instance shop = shop(List.of())) {
			assertThatIllegalStateException().isThrownBy(() -> readAndThenDeposit(shop))
				.withMessageContaining("READ COMMITTED");
		}
		assertThat(balance()).isZero();
	}

	@Test
	void callerThatHasReadLosesNothingUnderReadCommitted() throws Exception {
		try (Instance shop = shop(Docs.settings("transactions.md", "## Inside a caller's transaction"))) {
			this.rig.inParallel(8, (number) -> readAndThenDeposit(shop));
		}
		assertThat(balance()).isEqualTo(40);
	}

	@Test
	void settingsOfTheGuardCreateItsTableAndClaimTheKey() {
		try (Instance shop = shop(Docs.settings("transactions.md", "## The commit guard"))) {
			shop.locks().executeWithoutResult(LockRequest.of("1").name("wallet"), (lease) -> {
				shop.bean(WalletService.class).deposit(1, 5);
				assertThat(this.database.keys("distlock_guard", "1 = 1")).containsExactly("lock:wallet:1");
			});
		}
		assertThat(balance()).isEqualTo(5);
	}

	private static void readAndThenDeposit(Instance shop) {
		shop.bean(TransactionTemplate.class).executeWithoutResult((transaction) -> {
			shop.bean(WalletMapper.class).balance(1);
			shop.bean(WalletService.class).deposit(1, 5);
		});
	}

	private Instance shop(List<String> settings) {
		return this.rig.start(Rig.with(Docs.on(this.redis, settings), "spring.datasource.url=" + this.database.url(),
				"distributed-lock.wait-time=40s"), MyBatis.class, WalletService.class);
	}

	private int balance() {
		return this.database.jdbc().queryForObject("SELECT balance FROM wallet", Integer.class);
	}

	/** What MyBatis's own starter sets up. */
	@Import(SqlDatabase.Beans.class)
	@MapperScan(basePackageClasses = WalletMapper.class, annotationClass = Mapper.class)
	static class MyBatis {

		@Bean
		SqlSessionFactoryBean sessions(DataSource source) {
			SqlSessionFactoryBean sessions = new SqlSessionFactoryBean();
			sessions.setDataSource(source);
			return sessions;
		}

	}

}
