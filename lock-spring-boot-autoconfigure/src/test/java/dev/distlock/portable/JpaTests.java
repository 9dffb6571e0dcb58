package dev.distlock.portable;

import java.lang.reflect.Proxy;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import java.util.concurrent.Phaser;
import java.util.concurrent.locks.Lock;
import java.util.stream.Stream;

import dev.distlock.Lease;
import dev.distlock.LockRequest;
import dev.distlock.LockTemplate;
import dev.distlock.support.RedisTestBase;
import jakarta.persistence.EntityManager;
import org.hibernate.Hibernate;
import org.hibernate.Session;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInfo;
import org.junit.jupiter.api.extension.ExtendWith;

import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.boot.test.web.server.LocalServerPort;
import org.springframework.dao.OptimisticLockingFailureException;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.orm.jpa.EntityManagerHolder;
import org.springframework.test.annotation.DirtiesContext;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatException;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

/** What the work sees, on the thread of a real request. */
@SpringBootTest(classes = Store.class, webEnvironment = SpringBootTest.WebEnvironment.RANDOM_PORT,
		properties = { "server.address=127.0.0.1", "distributed-lock.locks.unrefreshed.refresh-entities=false" })
@DirtiesContext
@ExtendWith(OutputCaptureExtension.class)
class JpaTests extends RedisTestBase {

	private final HttpClient http = HttpClient.newHttpClient();

	@LocalServerPort
	int port;

	@Autowired
	Store.Web web;

	@Autowired
	Store.Shop shop;

	@Autowired
	EntityManager entities;

	@Autowired
	JdbcTemplate jdbc;

	@Autowired
	TransactionTemplate transactions;

	@Autowired
	LockTemplate locks;

	/** Each test has a lock of its own, since a warning is given once for each. */
	private LockRequest lock;

	@BeforeEach
	void fillTables(TestInfo test) {
		this.lock = LockRequest.of("1").name(test.getTestMethod().orElseThrow().getName());
		this.jdbc.execute("""
				DELETE FROM booking; DELETE FROM review; DELETE FROM tag;
				DELETE FROM product; DELETE FROM maker; DELETE FROM ledger;
				INSERT INTO maker (id, rating) VALUES (1, 1), (2, 2);
				INSERT INTO product (id, stock, width, maker_id) VALUES (1, 50, 10, 1);
				INSERT INTO review (id, stars, product_id) VALUES (1, 1, 1), (2, 2, 1);
				INSERT INTO tag (product_id, text) VALUES (1, 'new');
				INSERT INTO ledger (id, version, total) VALUES (1, 0, 0)""");
	}

	@Test
	void twoHundredBuyersGetExactlyTheStock() {
		// Eight at a time, who have all looked at the product before the first buys.
		Phaser wave = new Phaser(8);
		this.web.afterLookUp = wave::arriveAndAwaitAdvance;
		List<String> answers = new ArrayList<>();
		while (answers.size() < 200) {
			Stream.generate(() -> post("/products/1/buy"))
				.limit(8)
				.toList()
				.forEach((answer) -> answers.add(answer.join()));
		}
		assertThat(Collections.frequency(answers, "sold")).isEqualTo(50);
		assertThat(Collections.frequency(answers, "sold out")).isEqualTo(150);
		assertThat(stored("stock FROM product")).isZero();
	}

	@Test
	void callersTransactionKeepsItsEntitiesAndSeesTheNewState() throws Exception {
		inRequest(() -> this.transactions.executeWithoutResult((status) -> {
			Store.Product product = product();
			elsewhere("UPDATE product SET stock = 7");
			this.shop.sell(1);
			assertThat(this.entities.contains(product)).isTrue();
			assertThat(product.stock).isEqualTo(6);
		}));
		assertThat(stored("stock FROM product")).isEqualTo(6);
	}

	@Test
	void everyBlockingEntryPointRefreshesButReentryDoesNot() throws Exception {
		inRequest(() -> {
			Store.Product product = product();
			elsewhere("UPDATE product SET stock = 1");
			this.locks.acquire(this.lock).close();
			assertThat(product.stock).isEqualTo(1);
			elsewhere("UPDATE product SET stock = 2");
			Lock view = this.locks.asLock(this.lock);
			view.lock();
			try {
				elsewhere("UPDATE product SET stock = 3");
				takeLock();
				assertThat(product.stock).isEqualTo(2);
			}
			finally {
				view.unlock();
			}
			this.locks.acquire(LockRequest.of("1").name("unrefreshed")).close();
			assertThat(product.stock).isEqualTo(2);
		});
	}

	@Test
	void embeddedValuesReferencesCollectionsAndDerivedFieldsFollowAndNothingIsWritten(CapturedOutput log)
			throws Exception {
		inRequest(() -> {
			Store.Product product = product();
			Store.Size size = product.size;
			assertThat(product.reviews).hasSize(2);
			assertThat(product.tags).containsExactly("new");
			elsewhere("""
					UPDATE product SET stock = 0, width = 20, maker_id = 2; UPDATE tag SET text = 'old';
					DELETE FROM review WHERE id = 1; UPDATE review SET stars = 5;
					INSERT INTO review (id, stars, product_id) VALUES (3, 3, 1)""");
			takeLock();
			assertThat(product.soldOut).isTrue();
			assertThat(size.width).isEqualTo(20);
			assertThat(product.maker).isSameAs(this.entities.find(Store.Maker.class, 2L));
			assertThat(product.tags).containsExactly("old");
			assertThat(product.reviews).allMatch(this.entities::contains)
				.map((review) -> review.stars)
				.containsExactlyInAnyOrder(5, 3);
			this.transactions
				.executeWithoutResult((status) -> assertThat(this.entities.unwrap(Session.class).isDirty()).isFalse());
			product.reviews.removeIf((review) -> review.id == 2);
			commit();
		});
		assertThat(stored("SUM(id) FROM review")).isEqualTo(3);
		assertThat(log).doesNotContain("not refreshed");
	}

	@Test
	void collectionThatTheCallerHoldsStaysInUseAndWhatIsLazyStaysLazy() throws Exception {
		inRequest(() -> {
			Store.Product product = product();
			for (Iterator<Store.Review> reviews = product.reviews.iterator(); reviews.hasNext();) {
				reviews.next();
				elsewhere("UPDATE product SET stock = stock - 1");
				takeLock();
				reviews.remove();
				commit();
			}
			assertThat(product.stock).isEqualTo(48);
			assertThat(List.of(product.tags, product.maker)).noneMatch(Hibernate::isInitialized);
		});
		assertThat(stored("COUNT(*) FROM review")).isZero();
	}

	@Test
	void proxyThatHasBeenLoadedIsRefreshed() throws Exception {
		inRequest(() -> {
			Store.Maker maker = product().maker;
			assertThat(maker.rating()).isEqualTo(1);
			elsewhere("UPDATE maker SET rating = 9");
			takeLock();
			assertThat(maker.rating()).isEqualTo(9);
		});
	}

	@Test
	void deletedRowIsNoLongerFound(CapturedOutput log) throws Exception {
		inRequest(() -> {
			assertThat(product().reviews).hasSize(2);
			elsewhere("DELETE FROM review; DELETE FROM tag; DELETE FROM product");
			takeLock();
			assertThat(product()).isNull();
			commit();
		});
		assertThat(stored("COUNT(*) FROM product")).isZero();
		assertThat(log).contains("is now detached");
	}

	@Test
	void changedChildKeepsItsChangeWhileItsParentIsRefreshed(CapturedOutput log) throws Exception {
		inRequest(() -> {
			Store.Product product = product();
			this.entities.find(Store.Review.class, 1L).stars = 4;
			elsewhere("UPDATE product SET stock = 7; UPDATE review SET stars = 0");
			takeLock();
			takeLock();
			assertThat(product.stock).isEqualTo(7);
			commit();
		});
		assertThat(stored("stars FROM review WHERE id = 1")).isEqualTo(4);
		assertThat(log).containsOnlyOnce("Review was not refreshed, as it has changes").contains(this.lock.getName());
	}

	@Test
	void entityWithAChangedCollectionIsLeftAloneWithItsDeletedChild(CapturedOutput log) throws Exception {
		inRequest(() -> {
			Store.Review review = new Store.Review();
			review.id = 3;
			product().reviews.get(0);
			product().reviews.add(review);
			elsewhere("DELETE FROM review WHERE id = 1");
			takeLock();
			commit();
		});
		assertThat(stored("SUM(id) FROM review")).isEqualTo(5);
		assertThat(log).contains("Product was not refreshed, as it has changes", "Review is still part of an entity");
	}

	@Test
	void entityThatIsNotFlushedYetIsStillInserted(CapturedOutput log) throws Exception {
		inRequest(() -> this.transactions.executeWithoutResult((status) -> {
			Store.Maker maker = new Store.Maker();
			maker.id = 3;
			this.entities.persist(maker);
			takeLock();
			assertThat(this.entities.contains(maker)).isTrue();
		}));
		assertThat(stored("COUNT(*) FROM maker")).isEqualTo(3);
		assertThat(log).contains("it has not been flushed yet");
	}

	@Test
	void staleWriteToAVersionedEntityStillFails() throws Exception {
		inRequest(() -> {
			Store.Ledger ledger = this.entities.find(Store.Ledger.class, 1L);
			elsewhere("UPDATE ledger SET version = 1, total = 5");
			takeLock();
			assertThat(ledger.total).isZero();
			ledger.total++;
			assertThatExceptionOfType(OptimisticLockingFailureException.class).isThrownBy(this::commit);
		});
	}

	@Test
	void writesToACollectionFromBeforeTheLockAreSavedThoughARivalChangedIt() throws Exception {
		inRequest(() -> {
			List<Store.Review> reviews = product().reviews;
			Set<String> tags = product().tags;
			assertThat(reviews.size() + tags.size()).isEqualTo(3);
			elsewhere(
					"INSERT INTO review (id, stars, product_id) VALUES (4, 0, 1); INSERT INTO tag (product_id, text) VALUES (1, 'b')");
			takeLock();
			reviews.removeIf((review) -> review.id == 1);
			tags.add("c");
			commit();
		});
		assertThat(stored("SUM(id) FROM review")).isEqualTo(6);
		assertThat(stored("COUNT(*) FROM tag")).isEqualTo(3);
	}

	@Test
	void inverseSidesFollowEvenOnAVersionedEntity() throws Exception {
		this.jdbc.execute("INSERT INTO booking (id, cancelled, maker_id) VALUES (1, false, 2)");
		inRequest(() -> {
			Store.Ledger ledger = this.entities.find(Store.Ledger.class, 1L);
			Store.Maker maker = this.entities.find(Store.Maker.class, 2L);
			assertThat(ledger.bookings).isEmpty();
			elsewhere(
					"UPDATE booking SET maker_id = NULL; INSERT INTO booking (id, cancelled, maker_id, ledger_id) VALUES (2, false, 2, 1)");
			takeLock();
			assertThat(maker.booking.id).isEqualTo(2);
			assertThat(ledger.bookings).containsExactly(maker.booking);
			commit();
		});
		assertThat(stored("version FROM ledger")).isZero();
	}

	@Test
	void entityThatItsRestrictionHidesStaysManaged() throws Exception {
		this.jdbc.execute("INSERT INTO booking (id, cancelled) VALUES (1, false)");
		inRequest(() -> {
			Store.Booking booking = this.entities.find(Store.Booking.class, 1L);
			booking.cancelled = true;
			commit();
			takeLock();
			assertThat(this.entities.contains(booking)).isTrue();
		});
	}

	@Test
	void tooManyEntitiesAreWarnedOf(CapturedOutput log) throws Exception {
		this.jdbc.execute("INSERT INTO maker (id, rating) SELECT x, 0 FROM SYSTEM_RANGE(3, 201)");
		inRequest(() -> {
			this.entities.createQuery("FROM Maker").getResultList();
			takeLock();
		});
		assertThat(log).contains("more than 200 entities");
	}

	@Test
	void snapshotThatPredatesTheLockIsWarnedOf(CapturedOutput log) throws Exception {
		TransactionTemplate repeatable = new TransactionTemplate(this.transactions.getTransactionManager());
		repeatable.setIsolationLevel(TransactionDefinition.ISOLATION_REPEATABLE_READ);
		inRequest(() -> repeatable.executeWithoutResult((status) -> {
			product();
			takeLock();
		}));
		assertThat(log).contains("isolation level");
	}

	@Test
	void otherProviderIsWarnedOf(CapturedOutput log) {
		EntityManager other = (EntityManager) Proxy.newProxyInstance(getClass().getClassLoader(),
				new Class<?>[] { EntityManager.class }, (proxy, method, arguments) -> proxy);
		TransactionSynchronizationManager.bindResource(this, new EntityManagerHolder(other));
		try {
			takeLock();
		}
		finally {
			TransactionSynchronizationManager.unbindResource(this);
		}
		assertThat(log).contains("cannot be refreshed");
	}

	@Test
	void refreshThatFailsLeavesNothingHeld() throws Exception {
		inRequest(() -> {
			product();
			elsewhere("ALTER TABLE product RENAME TO gone");
			try {
				assertThatException().isThrownBy(this::takeLock);
			}
			finally {
				elsewhere("ALTER TABLE gone RENAME TO product");
			}
		});
		this.locks.acquire(this.lock).close();
	}

	@Test
	void waitIsWarnedOfOnceIfOpenInViewPinsAConnection(CapturedOutput log) throws Exception {
		Runnable wait = () -> assertThat(this.locks.tryAcquire(this.lock, Duration.ofMillis(300))).isEmpty();
		try (Lease ignored = this.locks.acquire(this.lock)) {
			inRequest(wait);
			assertThat(log).doesNotContain("keeps its database connection");
			inRequest(() -> {
				product();
				wait.run();
				wait.run();
			});
		}
		assertThat(log).containsOnlyOnce("keeps its database connection").contains("spring.jpa.open-in-view=false");
	}

	@Test
	void transactionalFallbackCommitsItsWrites() throws Exception {
		try (Lease ignored = this.locks.acquire("busy")) {
			inRequest(() -> this.shop.reserve(1));
		}
		assertThat(stored("width FROM product")).isEqualTo(11);
	}

	private Store.Product product() {
		return this.entities.find(Store.Product.class, 1L);
	}

	private void takeLock() {
		this.locks.executeWithoutResult(this.lock, Lease::ensureHeld);
	}

	private void commit() {
		this.transactions.executeWithoutResult((status) -> this.entities.isOpen());
	}

	/** As another instance would, on a connection of its own. */
	private void elsewhere(String sql) {
		CompletableFuture.runAsync(() -> this.jdbc.execute(sql)).join();
	}

	private int stored(String query) {
		return this.jdbc.queryForObject("SELECT " + query, Integer.class);
	}

	private void inRequest(Runnable scenario) throws Exception {
		FutureTask<?> task = new FutureTask<>(scenario, null);
		this.web.scenarios.add(task);
		post("/run").join();
		task.get();
	}

	private CompletableFuture<String> post(String path) {
		return this.http
			.sendAsync(HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + this.port + path))
				.POST(HttpRequest.BodyPublishers.noBody())
				.build(), HttpResponse.BodyHandlers.ofString())
			.thenApply(HttpResponse::body);
	}

}
