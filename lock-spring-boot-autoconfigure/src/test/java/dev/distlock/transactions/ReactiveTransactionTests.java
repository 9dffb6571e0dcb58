package dev.distlock.transactions;

import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;

import dev.distlock.DistributedLock;
import dev.distlock.LockLostException;
import dev.distlock.LockRequest;
import dev.distlock.ReactiveLockTemplate;
import dev.distlock.internal.sql.Dialect;
import dev.distlock.support.Rig;
import dev.distlock.support.Slow;
import dev.distlock.support.SqlDatabase;
import dev.distlock.support.SqlServer.Product;
import io.r2dbc.pool.ConnectionPool;
import io.r2dbc.pool.ConnectionPoolConfiguration;
import io.r2dbc.spi.ConnectionFactories;
import io.r2dbc.spi.ConnectionFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

import org.springframework.beans.factory.annotation.Value;
import org.springframework.context.annotation.Bean;
import org.springframework.r2dbc.connection.R2dbcTransactionManager;
import org.springframework.r2dbc.core.DatabaseClient;
import org.springframework.transaction.ReactiveTransactionManager;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.reactive.TransactionSynchronization;
import org.springframework.transaction.reactive.TransactionSynchronizationManager;
import org.springframework.transaction.reactive.TransactionalOperator;
import org.springframework.transaction.support.DefaultTransactionDefinition;

import static dev.distlock.support.Rig.PATIENCE;
import static dev.distlock.support.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.catchThrowable;

/** Locked publishers and R2DBC transactions. */
class ReactiveTransactionTests extends AccountTestCase {

	private static final LockRequest ONE_TRY = Deposits.KEY.waitTime(Duration.ZERO);

	private Accounts accounts;

	private TransactionalOperator transaction;

	private ReactiveLockTemplate locks;

	@Slow
	@ParameterizedTest
	@EnumSource(names = { "POSTGRESQL", "MYSQL" })
	void lockInsideTheCallersTransactionLosesNoUpdate(Product product) throws Exception {
		use(SqlDatabase.on(product));
		List<Mono<Void>> calls = Stream.generate(() -> {
			open();
			return deposit().then(Mono.delay(Duration.ofMillis(2))).then().as(this.transaction::transactional);
		}).limit(2).toList();
		this.rig.inParallel(8, (thread) -> calls.get(thread % 2).repeat(24).blockLast());
		assertThat(balance()).isEqualTo(200);
	}

	@Slow
	@ParameterizedTest
	@CsvSource({ "MYSQL, ISOLATION_DEFAULT, true", "MYSQL, ISOLATION_READ_COMMITTED, false",
			"POSTGRESQL, ISOLATION_DEFAULT, false", "POSTGRESQL, ISOLATION_REPEATABLE_READ, true" })
	void oldSnapshotIsRefused(Product product, String isolation, boolean refused) {
		use(SqlDatabase.on(product));
		open();
		DefaultTransactionDefinition definition = new DefaultTransactionDefinition();
		definition.setIsolationLevelName(isolation);
		TransactionalOperator isolated = TransactionalOperator.create(this.app.bean(ReactiveTransactionManager.class),
				definition);
		deposit().then(deposit()).as(isolated::transactional).block();
		this.accounts.read().then(this.accounts.depositInANewTransaction()).as(isolated::transactional).block();
		Throwable failure = catchThrowable(this.accounts.read().then(deposit()).as(isolated::transactional)::block);
		assertThat(String.valueOf(failure)).contains(refused ? "snapshot from before the lock" : "null");
		assertThat(balance()).isEqualTo(refused ? 3 : 4);
		eventually().until(() -> !isLocked());
	}

	@Test
	void keyIsKeptUntilTheCommitAndStepsSideBySideTakeItInTurn() {
		openOnH2();
		Flux.range(0, 50)
			.flatMap((number) -> this.accounts.deposit(Mono.delay(Duration.ofMillis(1))))
			.thenMany(Flux.range(0, 50).concatMap((number) -> this.locks.execute(ONE_TRY, (lease) -> deposit())))
			.then(Mono.fromRunnable(() -> assertThat(isLocked()).isTrue()))
			.as(this.transaction::transactional)
			.block();
		assertThat(isLocked()).isFalse();
		assertThat(balance()).isEqualTo(100);
	}

	@Test
	void stepBesideARunningOneAndADoubleSubmitAreBusy() {
		openOnH2();
		Sinks.Empty<Void> end = Sinks.empty();
		LockRequest submit = LockRequest.of("submit").minHoldTime(Duration.ofMinutes(1));
		Mono<String> beside = this.locks.tryExecute(ONE_TRY, (lease) -> Mono.just("beside"))
			.doOnTerminate(end::tryEmitEmpty);
		List<Object> ran = Flux.<Object>merge(this.accounts.deposit(end.asMono()), beside)
			.concatWith(this.locks.tryExecute(submit, (lease) -> Mono.just("submitted")).repeat(2))
			.as(this.transaction::transactional)
			.collectList()
			.block();
		assertThat(ran).containsExactly("submitted");
	}

	@Test
	void keyThatASuspendedTransactionKeepsIsRefused() {
		openOnH2();
		for (Mono<Void> apart : List.of(this.accounts.depositInANewTransaction(), this.accounts.apart(deposit()))) {
			assertThatIllegalStateException()
				.isThrownBy(deposit().then(apart).as(this.transaction::transactional)::block)
				.withMessageContaining("suspended");
			apart.then(Mono.fromRunnable(() -> assertThat(isLocked()).isFalse()))
				.as(this.transaction::transactional)
				.block();
		}
		assertThat(balance()).isEqualTo(2);
	}

	@ParameterizedTest
	@ValueSource(booleans = { false, true })
	void cancellationDuringTheCommitKeepsTheKeyUntilItEnds(boolean callersTransaction) {
		openOnH2();
		Sinks.Empty<Void> commit = Sinks.empty();
		Mono<Void> call = this.accounts.deposit(beforeCommit(commit.asMono()));
		Disposable subscription = (callersTransaction ? this.transaction.transactional(call) : call).subscribe();
		eventually().until(() -> commit.currentSubscriberCount() == 1);
		subscription.dispose();
		assertThat(this.app.locks().tryAcquire(Deposits.KEY, Duration.ofMillis(200))).isEmpty();
		commit.tryEmitEmpty();
		eventually().until(() -> !isLocked());
		assertThat(balance()).isEqualTo(1);
	}

	@Test
	void transactionWhoseEndSpringNeverReportsDoesNotKeepTheKeyForEver() {
		openOnH2("distributed-lock.lease-time=1s", "connections=1");
		Disposable subscription = deposit().then(this.accounts.apart(Mono.empty()))
			.as(this.transaction::transactional)
			.subscribe();
		eventually()
			.until(() -> this.app.bean(ConnectionPool.class).getMetrics().orElseThrow().pendingAcquireSize() == 1);
		subscription.dispose();
		eventually().until(() -> !isLocked());
	}

	@ParameterizedTest
	@ValueSource(booleans = { false, true })
	void cancellationOfTheWorkRollsBackAndFreesTheKey(boolean whileSuspended) {
		openOnH2();
		Sinks.Empty<Void> never = Sinks.empty();
		Disposable subscription = deposit().then(whileSuspended ? this.accounts.apart(never.asMono()) : never.asMono())
			.as(this.transaction::transactional)
			.subscribe();
		eventually().until(() -> never.currentSubscriberCount() == 1);
		assertThat(isLocked()).isTrue();
		subscription.dispose();
		eventually().until(() -> !isLocked());
		assertThat(balance()).isZero();
	}

	@ParameterizedTest
	@ValueSource(booleans = { false, true })
	void lossThatOnlyTheStoreKnowsOfRollsBack(boolean callersTransaction) {
		openOnH2("distributed-lock.lease-time=10m");
		Mono<Void> call = this.accounts
			.deposit(Mono.fromRunnable(this::forgetLocks).then(Mono.delay(Duration.ofMillis(150))));
		assertThatExceptionOfType(LockLostException.class)
			.isThrownBy((callersTransaction ? this.transaction.transactional(call) : call)::block);
		assertThat(balance()).isZero();
	}

	@Test
	void endlessWorkDoesNotRetainItsFinishedTransactions() {
		openOnH2();
		AtomicReference<WeakReference<?>> first = new AtomicReference<>();
		Mono<Void> note = TransactionSynchronizationManager.forCurrentTransaction()
			.doOnNext((current) -> first.set(new WeakReference<>(current.getSynchronizations().get(0))))
			.then(this.accounts.apart(Mono.empty()));
		Sinks.Empty<Void> end = Sinks.empty();
		Future<Void> work = this.locks
			.execute("consumer", (lease) -> Mono.defer(() -> this.transaction.transactional(note)).then(end.asMono()))
			.toFuture();
		eventually().until(() -> {
			System.gc();
			return end.currentSubscriberCount() == 1 && first.get().get() == null;
		});
		end.tryEmitEmpty();
		assertThat(work).succeedsWithin(PATIENCE);
	}

	private Mono<Void> deposit() {
		return this.accounts.deposit(Mono.empty());
	}

	private static Mono<Void> beforeCommit(Mono<Void> step) {
		return TransactionSynchronizationManager.forCurrentTransaction()
			.doOnNext((current) -> current.registerSynchronization(new TransactionSynchronization() {

				@Override
				public Mono<Void> beforeCommit(boolean readOnly) {
					return step;
				}

			}))
			.then();
	}

	private void openOnH2(String... settings) {
		use(SqlDatabase.create(Dialect.H2));
		open(settings);
	}

	private void open(String... settings) {
		List<String> all = Rig.with(this.redis.settings(), "distributed-lock.wait-time=40s",
				"url=" + this.database.r2dbcUrl());
		this.app = this.rig.start(Rig.with(all, settings), R2dbc.class, Accounts.class).warmedUp();
		this.accounts = this.app.bean(Accounts.class);
		this.locks = this.app.bean(ReactiveLockTemplate.class);
		this.transaction = TransactionalOperator.create(this.app.bean(ReactiveTransactionManager.class));
	}

	@EnableTransactionManagement
	static class R2dbc {

		@Bean(destroyMethod = "dispose")
		ConnectionPool pool(@Value("${url}") String url, @Value("${connections:10}") int connections) {
			return new ConnectionPool(ConnectionPoolConfiguration.builder(ConnectionFactories.get(url))
				.initialSize(1)
				.maxSize(connections)
				.build());
		}

		@Bean
		ReactiveTransactionManager manager(ConnectionFactory pool) {
			return new R2dbcTransactionManager(pool);
		}

	}

	static class Accounts {

		private final DatabaseClient client;

		Accounts(ConnectionFactory pool) {
			this.client = DatabaseClient.create(pool);
		}

		Mono<Integer> read() {
			return this.client.sql("SELECT balance FROM account").mapValue(Integer.class).one();
		}

		@DistributedLock(name = "account")
		@Transactional
		Mono<Void> deposit(Mono<?> afterTheRead) {
			return addOne(afterTheRead);
		}

		@DistributedLock(name = "account")
		@Transactional(propagation = Propagation.REQUIRES_NEW)
		Mono<Void> depositInANewTransaction() {
			return addOne(Mono.empty());
		}

		@Transactional(propagation = Propagation.REQUIRES_NEW)
		Mono<Void> apart(Mono<Void> work) {
			return work;
		}

		private Mono<Void> addOne(Mono<?> afterTheRead) {
			return read().delayUntil((balance) -> afterTheRead)
				.flatMap((balance) -> this.client.sql("UPDATE account SET balance = :balance")
					.bind("balance", balance + 1)
					.then());
		}

	}

}
