package dev.distlock.jpa;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Phaser;
import java.util.concurrent.locks.Lock;
import java.util.function.Supplier;
import java.util.stream.Stream;

import dev.distlock.Lease;
import dev.distlock.LockRequest;
import jakarta.persistence.CacheRetrieveMode;
import jakarta.persistence.EntityManager;
import org.hibernate.CacheMode;
import org.hibernate.Hibernate;
import org.hibernate.Session;
import org.hibernate.SessionFactory;
import org.hibernate.stat.Statistics;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.dao.OptimisticLockingFailureException;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

/** What the work sees. */
@ExtendWith(OutputCaptureExtension.class)
class JpaTests extends JpaTestCase {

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
	void embeddedValuesReferencesCollectionsAndDerivedFieldsFollowAndNothingIsWritten() throws Exception {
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

	@Test
	void thousandsOfEntitiesAreRefreshedWithFewStatements() throws Exception {
		elsewhere("INSERT INTO product (id, stock, width, maker_id) SELECT x, 1, 1, 1 FROM SYSTEM_RANGE(2, 3000)");
		inRequest(() -> {
			assertThat(this.entities.createQuery("FROM Product p LEFT JOIN FETCH p.tags", Store.Product.class)
				.getResultList()).hasSize(3000);
			elsewhere("UPDATE product SET stock = stock - 1");
			assertThat(statementsOf(() -> this.shop.sell(1))).isLessThan(30);
		});
		assertThat(stored("stock FROM product WHERE id = 1")).isEqualTo(48);
	}

	@Test
	void lockWithNothingLoadedTakesNoConnection() throws Exception {
		inRequest(() -> {
			assertThat(statementsOf(this::takeLock)).isZero();
			assertThat(statistics().getConnectCount()).isZero();
		});
	}

	@Test
	void versionedEntityIsReadFreshAndAStaleWriteStillFails() throws Exception {
		inRequest(() -> {
			Store.Ledger ledger = this.entities.find(Store.Ledger.class, 1L);
			elsewhere("UPDATE ledger SET version = 1, total = 5");
			takeLock();
			assertThat(ledger.total).isEqualTo(5);
			assertThat(ledger.version).isZero();
			commit();
			ledger.total = 1;
			assertThatExceptionOfType(OptimisticLockingFailureException.class).isThrownBy(this::commit);
		});
		assertThat(stored("total FROM ledger")).isEqualTo(5);
	}

	@Test
	void sortedCollectionFollowsANewOrder() throws Exception {
		elsewhere("INSERT INTO booking (id, cancelled, place, ledger_id) VALUES (1, false, 1, 1), (2, false, 2, 1)");
		inRequest(() -> {
			Store.Ledger ledger = this.entities.find(Store.Ledger.class, 1L);
			assertThat(ledger.bookings.get(0).id).isOne();
			elsewhere("UPDATE booking SET place = 3 WHERE id = 1");
			takeLock();
			assertThat(ledger.bookings.get(0).id).isEqualTo(2);
		});
	}

	@Test
	void convertedValueMapAndCollectionInAnEmbeddableFollow() throws Exception {
		inRequest(() -> {
			Store.Recipe recipe = recipe();
			Map<String, Integer> ingredients = recipe.ingredients;
			assertThat(recipe.method.steps.size() + ingredients.size()).isEqualTo(3);
			elsewhere(
					"UPDATE recipe SET title = 'Stew', minutes = 9; UPDATE step SET text = 'fry' WHERE place = 1; UPDATE ingredient SET grams = 7");
			takeLock();
			assertThat(recipe.title.text).isEqualTo("Stew");
			assertThat(recipe.method.minutes).isEqualTo(9);
			assertThat(recipe.method.steps).containsExactly("cut", "fry");
			ingredients.put("salt", 1);
			recipe.method.steps.add("eat");
			commit();
		});
		assertThat(stored("SUM(grams) FROM ingredient")).isEqualTo(8);
		assertThat(stored("COUNT(*) FROM step")).isEqualTo(3);
	}

	@Test
	void lazyAttributeThatHasBeenLoadedFollows() throws Exception {
		elsewhere("INSERT INTO leaflet (id, text) VALUES (1, 'old')");
		inRequest(() -> {
			Supplier<?> leaflet = this.entities.createQuery("FROM Leaflet", Supplier.class).getSingleResult();
			takeLock();
			assertThat(Hibernate.isPropertyInitialized(leaflet, "text")).isFalse();
			assertThat(leaflet.get()).isEqualTo("old");
			elsewhere("UPDATE leaflet SET text = 'new'");
			takeLock();
			assertThat(leaflet.get()).isEqualTo("new");
		});
	}

	@Test
	void entityBehindAFilterThatTheCallerSwitchedOffIsRefreshedAndSaved() throws Exception {
		elsewhere("UPDATE review SET stars = -1");
		inRequest(() -> {
			session().disableFilter("liked");
			Store.Review review = this.entities.find(Store.Review.class, 1L);
			elsewhere("UPDATE review SET stars = -5");
			takeLock();
			review.stars--;
			commit();
		});
		assertThat(stored("stars FROM review WHERE id = 1")).isEqualTo(-6);
	}

	@Test
	void collectionIsComparedThroughTheCallersFilter() throws Exception {
		inRequest(() -> {
			session().enableFilter("except").setParameter("text", "new");
			Set<String> tags = product().tags;
			assertThat(tags).isEmpty();
			takeLock();
			assertThat(product().tags).isSameAs(tags);
		});
	}

	@Test
	void refreshDoesNotTakeTheSecondLevelCacheForTheDatabase() throws Exception {
		cachePrice();
		inRequest(() -> {
			Store.Price price = this.entities.find(Store.Price.class, 1L,
					Map.of("jakarta.persistence.cache.retrieveMode", CacheRetrieveMode.BYPASS));
			assertThat(price.cents).isEqualTo(3);
			takeLock();
			assertThat(price.cents).isEqualTo(3);
		});
	}

	@Test
	void workBypassesTheCachesAndTheSessionGetsItsOwnModesBack() throws Exception {
		cachePrice();
		inRequest(() -> {
			session().setCacheMode(CacheMode.GET);
			try (Lease outer = this.locks.acquire(this.lock)) {
				this.locks.acquire("inner").close();
				assertThat(cachedPrices()).containsOnly(3);
			}
			assertThat(session().getCacheMode()).isEqualTo(CacheMode.GET);
			this.entities.clear();
			assertThat(cachedPrices().get(0)).isEqualTo(10);
		});
	}

	@Test
	void endOfAGuardedLockReachesBothTheGuardAndTheSession(CapturedOutput log) throws Exception {
		inRequest(() -> {
			this.locks.executeWithoutResult(this.lock.guardCommit(), Lease::ensureHeld);
			assertThat(session().getCacheMode()).isEqualTo(CacheMode.NORMAL);
		});
		assertThat(log).contains("ended with no read-write transaction");
	}

	@Test
	void sessionsThatTheWorkOpensBypassTheCaches() {
		cachePrice();
		this.locks.executeWithoutResult(this.lock, (lease) -> {
			assertThat(cachedPrices()).containsOnly(3);
			this.transactions.executeWithoutResult((status) -> assertThat(cachedPrices()).containsOnly(3));
		});
		assertThat(cachedPrices().get(0)).isEqualTo(10);
	}

	@Test
	void leaseThatEndsOnAnotherThreadLeavesTheSessionAloneAndLaterOnesUseTheCache() throws Exception {
		cachePrice();
		inRequest(() -> {
			CompletableFuture.runAsync(this.locks.acquire(this.lock)::close).join();
			assertThat(session().getCacheMode().isGetEnabled()).isFalse();
			try (EntityManager later = this.factory.createEntityManager()) {
				assertThat(later.find(Store.Price.class, 1L).cents).isEqualTo(10);
			}
		});
	}

	@Test
	void applicationsOwnInitializerOfEntityManagersStillRuns() {
		assertThat(this.entities.getProperties()).containsEntry("store", "initialized");
	}

	/** Leaves 10 in this instance's caches, and 3 in the database. */
	private void cachePrice() {
		cachedPrices();
		elsewhere("UPDATE price SET cents = 3");
		assertThat(cachedPrices()).containsOnly(10);
	}

	/** Returns the price through the second-level cache, and through the query cache. */
	private List<Integer> cachedPrices() {
		return List.of(this.entities.find(Store.Price.class, 1L).cents,
				this.entities.createQuery("SELECT cents FROM Price", Integer.class)
					.setHint("org.hibernate.cacheable", true)
					.getSingleResult());
	}

	private long statementsOf(Runnable step) {
		statistics().clear();
		statistics().setStatisticsEnabled(true);
		step.run();
		statistics().setStatisticsEnabled(false);
		return statistics().getPrepareStatementCount();
	}

	private Statistics statistics() {
		return this.factory.unwrap(SessionFactory.class).getStatistics();
	}

	private Session session() {
		return this.entities.unwrap(Session.class);
	}

}
