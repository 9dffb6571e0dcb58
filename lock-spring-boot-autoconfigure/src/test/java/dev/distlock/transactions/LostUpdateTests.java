package dev.distlock.transactions;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

import dev.distlock.support.Instance;
import dev.distlock.support.Slow;
import dev.distlock.support.SqlDatabase;
import dev.distlock.support.SqlServer.Product;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

import org.springframework.transaction.support.TransactionTemplate;

import static org.assertj.core.api.Assertions.assertThat;

/** Two instances add 200 to one balance from 8 threads, in every ordinary way. */
@Slow
@Timeout(value = 5, unit = TimeUnit.MINUTES)
class LostUpdateTests extends AccountTestCase {

	@ParameterizedTest
	@CsvSource({ "POSTGRESQL, OnJdbc", "POSTGRESQL, OnMyBatis", "POSTGRESQL, OnJpa", "MYSQL, OnJdbc",
			"MYSQL, OnMyBatis", "MYSQL, OnJpa" })
	void noUpdateIsLost(Product product, String access) throws Exception {
		use(SqlDatabase.on(product));
		Class<?> beans = Class.forName(Account.class.getName() + "$" + access);
		List<Instance> fleet = List.of(start(beans), start(beans));
		Map<String, String> outcomes = new TreeMap<>();
		Map<String, String> expected = new TreeMap<>();
		for (Deposits.Entry entry : Deposits.Entry.blocking()) {
			for (Caller caller : Caller.values()) {
				boolean refused = product == Product.MYSQL && caller == Caller.TRANSACTION_THAT_HAS_READ;
				outcomes.put(entry + " " + caller, deposit(fleet, entry, caller));
				expected.put(entry + " " + caller, refused ? "0 added, 200 refused" : "200 added, 0 refused");
			}
		}
		assertThat(outcomes).containsExactlyEntriesOf(expected);
	}

	private String deposit(List<Instance> fleet, Deposits.Entry entry, Caller caller) throws Exception {
		int before = balance();
		AtomicInteger refused = new AtomicInteger();
		this.rig.inParallel(8, (thread) -> {
			for (int i = 0; i < 25; i++) {
				try {
					deposit(fleet.get(thread % 2), entry, caller);
				}
				catch (IllegalStateException ex) {
					assertThat(ex).hasMessageContaining("snapshot from before the lock");
					refused.incrementAndGet();
				}
			}
		});
		return (balance() - before) + " added, " + refused + " refused";
	}

	private static void deposit(Instance instance, Deposits.Entry entry, Caller caller) {
		Deposits deposits = instance.bean(Deposits.class);
		if (caller == Caller.NO_TRANSACTION) {
			deposits.deposit(entry);
			return;
		}
		instance.bean(TransactionTemplate.class).executeWithoutResult((status) -> {
			if (caller == Caller.TRANSACTION_THAT_HAS_READ) {
				instance.bean(Account.class).read();
			}
			deposits.deposit(entry);
		});
	}

	enum Caller {

		NO_TRANSACTION, EMPTY_TRANSACTION, TRANSACTION_THAT_HAS_READ

	}

}
