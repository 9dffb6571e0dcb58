package dev.distlock.manual;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicBoolean;

import dev.distlock.LeaderElection;
import dev.distlock.Lease;
import dev.distlock.LockException;
import dev.distlock.LockRequest;
import dev.distlock.LockTemplate;
import dev.distlock.support.Docs;
import dev.distlock.support.Instance;
import dev.distlock.support.Rig;
import dev.distlock.test.InMemoryLocks;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

import org.springframework.boot.LazyInitializationBeanFactoryPostProcessor;
import org.springframework.dao.ConcurrencyFailureException;
import org.springframework.jdbc.core.JdbcTemplate;

import static dev.distlock.support.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

/** The classes that open the manual's pages do what those pages say. */
class ExampleTests extends ManualTestCase {

	private final Instance app = start(
			List.of("distributed-lock.wait-time=0", "distributed-lock.locks.account.wait-time=30s"), Shop.class,
			OrderService.class, CheckoutService.class, SeatService.class, DocumentService.class, AccountService.class,
			FencedAccountService.class, BatchPayments.class, Catalogue.class, Quotes.class, QuoteService.class,
			LockExecutorConfiguration.class)
		.warmedUp();

	private final FakePayments payments = this.app.bean(FakePayments.class);

	private final JdbcTemplate jdbc = this.app.bean(JdbcTemplate.class);

	@BeforeEach
	void reset() {
		this.payments.charged.clear();
		this.jdbc.update("UPDATE account SET balance = 10, fence = 0");
	}

	@Test
	void readmeServiceChargesOnce() throws Exception {
		Instance shop = start(Docs.settings("../README.md", "# distlock"), FakePayments.class, OrderService.class)
			.warmedUp();
		this.rig.inParallel(4, (number) -> shop.bean(OrderService.class).pay(42));
		assertThat(shop.bean(FakePayments.class).charged).containsExactly(42L);
	}

	@Test
	void firstEndpointIsBusyWhileItsKeyIsSet() {
		OrderController orders = start(Docs.settings("getting-started.md", "# Getting started"), OrderController.class)
			.warmedUp()
			.bean(OrderController.class);
		assertThat(orders.pay(42)).isEqualTo("Paid order 42");
		this.redis.call((it) -> it.psetex("lock:order:42", 60_000, "somebody-else"));
		assertBusy(() -> orders.pay(42));
		assertThat(orders.pay(43)).isEqualTo("Paid order 43");
	}

	@Test
	void fallbackAnswersWhileTheOrderIsLocked() {
		CheckoutService checkout = this.app.bean(CheckoutService.class);
		whileHeldElsewhere("order:42",
				() -> assertThat(checkout.checkOut(42)).isEqualTo("Order 42 is being paid by another request"));
		assertThat(this.payments.charged).isEmpty();
		assertThat(checkout.checkOut(42)).isEqualTo("Order 42 is paid");
		assertThat(this.payments.charged).containsExactly(42L);
	}

	@Test
	void joinedValuesAreOneLock() {
		SeatService seats = this.app.bean(SeatService.class);
		whileHeldElsewhere("show:7", () -> assertBusy(() -> seats.reprice(new SeatService.Booking(7, "A1"))));
		whileHeldElsewhere("seat:7:A1", () -> {
			assertBusy(() -> seats.book(new SeatService.Booking(7, "A1")));
			seats.book(new SeatService.Booking(7, "A2"));
			seats.book(new SeatService.Booking(8, "A1"));
		});
	}

	@Test
	void listedValuesAreALockEach() {
		SeatService seats = this.app.bean(SeatService.class);
		whileHeldElsewhere("ticket:2", () -> {
			assertBusy(() -> seats.swap(1, 2));
			assertBusy(() -> seats.swap(2, 3));
			seats.swap(1, 3);
		});
	}

	@Test
	void copySharesItsSourceButNotItsTarget() {
		DocumentService documents = this.app.bean(DocumentService.class);
		this.rival.executeWithoutResult(LockRequest.of("document:a").shared(), (lease) -> {
			documents.copy("a", "b");
			assertBusy(() -> documents.copy("b", "a"));
		});
	}

	@Test
	void futureAndMonoAreLockedUntilTheyComplete() throws Exception {
		QuoteService quotes = this.app.bean(QuoteService.class);
		assertLockedUntilThePriceArrives(quotes.refresh("tea"), Thread.currentThread().getName());
		assertLockedUntilThePriceArrives(quotes.refreshReactively("tea").toFuture(), "locked-");
	}

	private void assertLockedUntilThePriceArrives(CompletableFuture<Integer> result, String thread) throws Exception {
		Quotes supplier = this.app.bean(Quotes.class);
		CompletableFuture<Integer> price = supplier.asked.take();
		assertThat(supplier.thread).startsWith(thread);
		assertThat(isLocked("quote:tea")).isTrue();
		price.complete(3);
		assertThat(result.get()).isEqualTo(3);
		assertThat(isLocked("quote:tea")).isFalse();
	}

	@Test
	void concurrentDepositsAllCount() throws Exception {
		this.rig.inParallel(8, (number) -> this.app.bean(AccountService.class).deposit(1, 1));
		this.rig.inParallel(8, (number) -> this.app.bean(FencedAccountService.class).deposit(1, 1));
		assertThat(balance()).isEqualTo(26);
	}

	@Test
	void fencedDepositStopsIfALaterHolderHasClaimedTheRow() {
		this.jdbc.update("UPDATE account SET fence = ?", Long.MAX_VALUE);
		assertThatExceptionOfType(ConcurrencyFailureException.class)
			.isThrownBy(() -> this.app.bean(FencedAccountService.class).deposit(1, 5));
		assertThat(balance()).isEqualTo(10);
	}

	@Test
	void fencedDepositThatStallsAfterItsReadDoesNotOverwriteItsSuccessor() {
		try (InMemoryLocks locks = new InMemoryLocks()) {
			FencedAccountService successor = locks.proxy(new FencedAccountService(locks.template(), this.jdbc));
			JdbcTemplate stalling = new JdbcTemplate(this.jdbc.getDataSource()) {
				@Override
				public <T> T queryForObject(String sql, Class<T> type, Object... arguments) {
					T read = super.queryForObject(sql, type, arguments);
					locks.loseLease("account:1");
					CompletableFuture.runAsync(() -> successor.deposit(1, 20), (task) -> new Thread(task).start())
						.join();
					return read;
				}
			};
			FencedAccountService stalled = locks.proxy(new FencedAccountService(locks.template(), stalling));
			assertThatExceptionOfType(ConcurrencyFailureException.class).isThrownBy(() -> stalled.deposit(1, 5));
			assertThat(balance()).isEqualTo(30);
			successor.deposit(1, 5);
			assertThat(balance()).as("after the retry").isEqualTo(35);
		}
	}

	@Test
	void fencedDepositThatLosesItsLockAfterItsWriteIsNotRepeatedByARetry() {
		try (InMemoryLocks locks = new InMemoryLocks()) {
			AtomicBoolean first = new AtomicBoolean(true);
			JdbcTemplate losing = new JdbcTemplate(this.jdbc.getDataSource()) {
				@Override
				public int update(String sql, Object... arguments) {
					int rows = super.update(sql, arguments);
					if (sql.contains("SET balance") && first.getAndSet(false)) {
						locks.loseLease("account:1");
					}
					return rows;
				}
			};
			FencedAccountService accounts = locks.proxy(new FencedAccountService(locks.template(), losing));
			try {
				accounts.deposit(1, 5);
			}
			catch (LockException | ConcurrencyFailureException ex) {
				accounts.deposit(1, 5);
			}
			assertThat(first).isFalse();
			assertThat(balance()).isEqualTo(15);
		}
	}

	private int balance() {
		return this.jdbc.queryForObject("SELECT balance FROM account WHERE id = 1", Integer.class);
	}

	@Test
	void batchIsPaidUnderItsLease() {
		BatchPayments batches = this.app.bean(BatchPayments.class);
		whileHeldElsewhere("batch:may", () -> assertBusy(() -> batches.payAll("may", List.of(3L))));
		batches.payAll("may", List.of(1L, 2L, 1L));
		assertThat(this.payments.charged).containsExactly(1L, 2L);
		assertThat(isLocked("batch:may")).isFalse();
	}

	@Test
	void requestTakesTheAnnotationsOptions() {
		LockRequest order = LockRequest.of("42").name("order").waitTime(Duration.ofSeconds(5)).fenced();
		long token = this.app.locks().execute(order, (lease) -> {
			lease.ensureHeld();
			return lease.fencingToken();
		});
		assertThat(token).isPositive();
	}

	@Test
	void readersShareAndKeepTheWriterOut() {
		Catalogue catalogue = this.app.bean(Catalogue.class);
		this.rival.executeWithoutResult(LockRequest.of("catalogue").shared(), (lease) -> {
			catalogue.read();
			assertBusy(catalogue::rebuild);
		});
	}

	@Test
	void permitsComeFromTheSettings() {
		ExportService exports = start(
				Rig.with(Docs.settings("annotation.md", "## Readers and permits"), "distributed-lock.wait-time=0"),
				ExportService.class)
			.warmedUp()
			.bean(ExportService.class);
		LockRequest permit = LockRequest.of("export").permits(2);
		try (Lease first = this.rival.acquire(permit)) {
			exports.export();
			this.rival.executeWithoutResult(permit, (second) -> assertBusy(exports::export));
			assertThat(first.isHeld()).isTrue();
		}
	}

	@Test
	void leaderPollsFromStartUpToShutdownAndNeedsNoTenant() {
		Instance leader = start(List.of(), Polling.class, OutboxLeader.class, TenantKeys.class);
		Polling polling = leader.bean(Polling.class);
		eventually().until(() -> polling.fencingToken > 0);
		assertThat(isLocked("outbox-poller")).isTrue();
		leader.close();
		eventually().until(() -> polling.fencingToken == 0);
	}

	@Test
	void leaderIsElectedAndMeteredUnderLazyInitialization() {
		Instance leader = start(List.of(), LazyInitializationBeanFactoryPostProcessor.class, SimpleMeterRegistry.class,
				Polling.class, OutboxLeader.class);
		eventually().until(() -> leader.bean(Polling.class).fencingToken > 0);
		eventually().until(() -> leader.bean(SimpleMeterRegistry.class).find("distlock.leader").gauge() != null);
		leader.close();
		assertThat(isLocked("outbox-poller")).isFalse();
	}

	@Test
	void handWrittenLocksKeyKeepsUsOut() {
		this.redis.call((it) -> it.psetex("mutex:order:42", 60_000, "theirs"));
		assertOrderIsBusy(Docs.settings("migrating.md", "## A hand-written lock"));
	}

	private void assertOrderIsBusy(List<String> settings, Class<?>... beans) {
		LockTemplate locks = start(settings, beans).warmedUp().locks();
		assertThat(locks.tryAcquire(LockRequest.of("42").name("order"), Duration.ZERO)).isEmpty();
	}

	static class Quotes implements QuoteService.Supplier {

		final BlockingQueue<CompletableFuture<Integer>> asked = new LinkedBlockingQueue<>();

		volatile String thread;

		@Override
		public CompletableFuture<Integer> fetchPrice(String product) {
			CompletableFuture<Integer> price = new CompletableFuture<>();
			this.thread = Thread.currentThread().getName();
			this.asked.add(price);
			return price;
		}

	}

	static class Polling implements OutboxLeader.Poller {

		volatile long fencingToken;

		@Override
		public void start(LeaderElection.Term term) {
			this.fencingToken = term.fencingToken();
		}

		@Override
		public void stop() {
			this.fencingToken = 0;
		}

	}

}
