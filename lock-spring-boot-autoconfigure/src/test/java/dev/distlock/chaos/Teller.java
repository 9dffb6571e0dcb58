package dev.distlock.chaos;

import java.io.BufferedReader;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;

import dev.distlock.LockBusyException;
import dev.distlock.LockLostException;
import dev.distlock.LockRequest;
import dev.distlock.LockUnavailableException;
import dev.distlock.support.ChildJvm;
import dev.distlock.support.Instance;
import dev.distlock.support.SqlDatabase;

import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.support.TransactionTemplate;

import static org.assertj.core.api.Assertions.assertThatNoException;

/**
 * A bank in a child JVM, whose threads read a balance and write it back plus one, with no
 * fencing SQL. Told an account, it answers once it has read that, and does not write
 * until it is told something else. It never looks at its lease.
 */
final class Teller {

	private final String name;

	private final Instance instance;

	private final PrintStream history;

	private volatile Order order = new Order(Contender.GO_ON, new AtomicBoolean(), new CountDownLatch(1));

	private Teller(String name, Instance instance, PrintStream history) {
		this.name = name;
		this.instance = instance;
		this.history = history;
	}

	/** Takes the arguments of a {@link Contender}. */
	public static void main(String[] arguments) throws IOException {
		Teller teller = new Teller(arguments[0],
				new Instance(List.of(arguments).subList(4, arguments.length),
						(context) -> context.register(SqlDatabase.Beans.class)),
				new PrintStream(new FileOutputStream(arguments[2], true), true, StandardCharsets.UTF_8));
		Random seeds = new Random(Long.parseLong(arguments[1]));
		ExecutorService threads = Executors.newCachedThreadPool();
		for (int i = 0; i < 2 * Contender.KEYS.size(); i++) {
			String account = Contender.KEYS.get(i % Contender.KEYS.size());
			Random random = new Random(seeds.nextLong());
			threads.submit(() -> {
				while (true) {
					teller.attempt(account);
					Thread.sleep(random.nextInt(200));
				}
			});
		}
		new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8)).lines().forEach((line) -> {
			Order last = teller.order;
			teller.order = new Order(line, new AtomicBoolean(), new CountDownLatch(1));
			last.replaced().countDown();
		});
		System.exit(0);
	}

	private void attempt(String account) {
		try {
			this.instance.locks()
				.executeWithoutResult(LockRequest.of(account).leaseTime(Duration.ofMillis(Contender.LEASE_MILLIS)),
						(lease) -> this.instance.bean(TransactionTemplate.class)
							.executeWithoutResult((status) -> deposit(account)));
		}
		catch (LockLostException ex) {
			note(ex.getMessage().contains("commit guard") ? Event.Kind.FENCED_OFF : Event.Kind.LOST, account);
		}
		catch (LockBusyException | LockUnavailableException ex) {
			note(Event.Kind.BUSY, account);
		}
		catch (RuntimeException ex) {
			ex.printStackTrace();
			note(Event.Kind.CRASHED, account);
		}
	}

	private void deposit(String account) {
		JdbcTemplate jdbc = this.instance.bean(JdbcTemplate.class);
		long balance = jdbc.queryForObject("SELECT balance FROM account WHERE id = ?", Long.class, account);
		Order current = this.order;
		if (current.account().equals(account) && !current.taken().getAndSet(true)) {
			ChildJvm.answer(this.name);
			assertThatNoException().isThrownBy(current.replaced()::await);
		}
		else {
			LockSupport.parkNanos(4_000_000);
		}
		jdbc.update("UPDATE account SET balance = ? WHERE id = ?", balance + 1, account);
		jdbc.update("INSERT INTO deposit VALUES (?)", account);
	}

	private void note(Event.Kind kind, String account) {
		this.history.print(new Event(System.nanoTime(), kind, this.name, account, 0, Event.WRITER).line());
	}

	private record Order(String account, AtomicBoolean taken, CountDownLatch replaced) {
	}

}
