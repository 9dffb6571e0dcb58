package dev.distlock.jpa;

import java.lang.reflect.Proxy;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

import dev.distlock.LockRequest;
import jakarta.persistence.EntityManager;
import org.junit.jupiter.api.Test;

import org.springframework.dao.OptimisticLockingFailureException;
import org.springframework.orm.jpa.EntityManagerHolder;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.util.SerializationUtils;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatException;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

/** The caller's changes against somebody else's: what is refused, and what still runs. */
class JpaConflictTests extends JpaTestCase {

	@Test
	void changesToDifferentFieldsAreAllKept() throws Exception {
		inRequest(() -> {
			product().size.width = 11;
			product().tags.add("sale");
			elsewhere("UPDATE product SET stock = 49, height = 4");
			this.shop.sell(1);
		});
		assertThat(this.jdbc.queryForMap("SELECT stock, width, height FROM product").values()).containsExactly(48, 11,
				4);
		assertThat(stored("COUNT(*) FROM tag")).isEqualTo(2);
	}

	@Test
	void fieldThatBothChangedIsRefusedAndNothingIsTouched() throws Exception {
		inRequest(() -> {
			Store.Review review = this.entities.find(Store.Review.class, 1L);
			product().stock--;
			elsewhere("UPDATE product SET stock = 49; UPDATE review SET stars = 5");
			assertRefused("Product.stock");
			assertThat(review.stars).isOne();
			this.locks.acquire(this.lock.freshReads(false)).close();
			product().stock--;
			commit();
		});
		assertThat(stored("stock FROM product")).isEqualTo(48);
	}

	@Test
	void conflictInATransactionThatTheWorkSuspendsIsNotRefused() throws Exception {
		inRequest(() -> this.transactions.executeWithoutResult((status) -> {
			product().stock = 1;
			elsewhere("UPDATE product SET stock = 7");
			assertThat(this.shop.stockInANewTransaction(1)).isEqualTo(7);
			assertThat(product().stock).isOne();
		}));
	}

	@Test
	void newTransactionThatUsesTheRequestsEntitiesIsRefusedAConflict() throws Exception {
		inRequest(() -> {
			product().stock = 1;
			elsewhere("UPDATE product SET stock = 7");
			assertThatIllegalStateException().isThrownBy(() -> this.shop.stockInANewTransaction(1));
		});
	}

	@Test
	void valuesThatOnlyLookChangedBySomebodyElseAreNoConflict() throws Exception {
		inRequest(() -> {
			Store.Recipe recipe = recipe();
			recipe.edited = Instant.ofEpochSecond(1, 123_456_789);
			recipe.cost = new BigDecimal("1.005");
			commit();
			recipe.edited = Instant.ofEpochSecond(2);
			recipe.cost = BigDecimal.TEN;
			recipe.title = new Store.Title("Stew");
			elsewhere("UPDATE recipe SET servings = 4");
			takeLock();
			assertThat(recipe.servings).isEqualTo(4);
			elsewhere("UPDATE recipe SET cost = 1.02");
			assertRefused("Recipe.cost");
		});
	}

	@Test
	void collectionThatBothChangedIsRefused() throws Exception {
		inRequest(() -> {
			product().reviews.remove(0);
			assertThat(product().tags).hasSize(1);
			product().tags = Set.of("mine");
			takeLock();
			elsewhere("UPDATE tag SET text = 'theirs'");
			assertRefused("Product.tags");
			elsewhere("UPDATE tag SET text = 'new'; INSERT INTO review (id, stars, product_id) VALUES (3, 3, 1)");
			assertRefused("Product.reviews");
		});
	}

	@Test
	void callersOwnRowInAMappedByCollectionIsNoConflict() throws Exception {
		inRequest(() -> {
			Store.Ledger ledger = this.entities.find(Store.Ledger.class, 1L);
			assertThat(ledger.bookings).isEmpty();
			Store.Booking booking = new Store.Booking();
			booking.ledger = ledger;
			booking.maker = this.entities.find(Store.Maker.class, 1L);
			this.transactions.executeWithoutResult((status) -> this.entities.persist(booking));
			ledger.bookings.add(booking);
			booking.maker.booking = booking;
			takeLock();
			elsewhere("INSERT INTO booking (id, cancelled, ledger_id) VALUES (2, false, 1)");
			assertRefused("Ledger.bookings");
		});
	}

	@Test
	void entityThatIsNotFlushedYetIsStillInserted() throws Exception {
		inRequest(() -> this.transactions.executeWithoutResult((status) -> {
			Store.Product fresh = new Store.Product();
			fresh.id = 2;
			fresh.tags.add("fresh");
			fresh.maker = this.entities.find(Store.Maker.class, 1L);
			this.entities.persist(fresh);
			takeLock();
		}));
		assertThat(stored("COUNT(*) FROM tag")).isEqualTo(2);
	}

	@Test
	void whatTheTransactionHasJustInsertedIsNoConflict() {
		this.transactions.executeWithoutResult((status) -> {
			Store.Cart cart = cart("1.00");
			this.entities.persist(cart);
			Store.Coupon coupon = new Store.Coupon();
			this.entities.persist(coupon);
			coupon.days = 14;
			takeLock();
			assertThat(coupon.days).isEqualTo(14);
			assertThat(cart.lines).hasSize(1);
		});
	}

	@Test
	void flushOfAReplacedCollectionDoesNotHideAConflict() {
		Store.Cart saved = cart("1.00");
		saved.language = "en";
		saved(saved);
		this.transactions.executeWithoutResult((status) -> {
			Store.Cart cart = this.entities.find(Store.Cart.class, saved.id);
			cart.lines = new ArrayList<>();
			this.entities.flush();
			elsewhere("UPDATE cart SET language = 'de' WHERE id = " + saved.id);
			cart.language = "fr";
			assertRefused("Cart.language");
		});
	}

	@Test
	void changeThatLooksLikeRoundingIsStillRead() throws Exception {
		Store.Cart saved = cart("1.00");
		saved.lines.get(0).due = Instant.ofEpochSecond(10, 400_000_000);
		saved(saved);
		inRequest(() -> {
			Store.Cart cart = this.entities.find(Store.Cart.class, saved.id);
			assertThat(cart.lines).hasSize(1);
			elsewhere("UPDATE line SET due = TIMESTAMP WITH TIME ZONE '1970-01-01 00:00:10+00'");
			takeLock();
			assertThat(cart.lines.get(0).due).isEqualTo(Instant.ofEpochSecond(10));
		});
	}

	@Test
	void defaultThatALoadPutsInIsNoConflict() throws Exception {
		Store.Cart saved = saved(cart("1.00"));
		inRequest(() -> {
			Store.Cart cart = this.entities.find(Store.Cart.class, saved.id);
			takeLock();
			assertThat(cart.language).isEqualTo("en");
			elsewhere("UPDATE cart SET language = 'de' WHERE id = " + saved.id);
			assertRefused("Cart.language");
		});
	}

	@Test
	void editOfAnElementFromBeforeTheLockIsSavedOrFailsButAddsNoRow() throws Exception {
		inRequest(() -> {
			Store.Cart cart = saved(cart("11.8881"));
			Store.Line line = cart.lines.get(0);
			String rows = " FROM line WHERE cart_id = " + cart.id;
			takeLock();
			line.quantity = 5;
			commit();
			assertThat(this.jdbc.queryForList("SELECT quantity" + rows, Integer.class)).containsExactly(5);
			elsewhere("UPDATE line SET quantity = 11");
			takeLock();
			line.quantity++;
			assertThatExceptionOfType(OptimisticLockingFailureException.class).isThrownBy(this::commit);
			assertThat(this.jdbc.queryForList("SELECT quantity" + rows, Integer.class)).containsExactly(11);
		});
	}

	@Test
	void setStillFindsAnElementWhoseHashTheRefreshChanged() throws Exception {
		inRequest(() -> {
			Store.Cart cart = cart("1.00");
			Store.Coupon coupon = new Store.Coupon();
			cart.coupons.add(coupon);
			saved(cart);
			elsewhere("UPDATE coupon SET percent = 10");
			takeLock();
			assertThat(coupon.percent).isEqualTo(10);
			assertThat(cart.coupons.remove(coupon)).isTrue();
		});
	}

	@Test
	void setFollowsWhenOneElementIsRemovedAndAnotherGetsANewHash() throws Exception {
		inRequest(() -> {
			Store.Cart cart = cart("1.00");
			Store.Coupon kept = new Store.Coupon();
			Store.Coupon removed = new Store.Coupon();
			removed.percent = 5;
			cart.coupons.addAll(List.of(kept, removed));
			saved(cart);
			elsewhere("UPDATE coupon SET percent = 10 WHERE id = " + kept.id
					+ "; DELETE FROM cart_coupons WHERE coupons_id = " + removed.id);
			takeLock();
			assertThat(cart.coupons).containsExactly(kept);
			assertThat(cart.coupons.remove(kept)).isTrue();
		});
	}

	private static Store.Cart cart(String price) {
		Store.Cart cart = new Store.Cart();
		cart.lines.add(new Store.Line());
		cart.lines.get(0).price = new BigDecimal(price);
		return cart;
	}

	private Store.Cart saved(Store.Cart cart) {
		this.transactions.executeWithoutResult((status) -> this.entities.persist(cart));
		return cart;
	}

	@Test
	void arrayIsRefusedOnlyIfItsRowsDiffer() throws Exception {
		inRequest(() -> {
			Store.Recipe recipe = recipe();
			elsewhere("UPDATE recipe SET servings = 4");
			takeLock();
			assertThat(recipe.servings).isEqualTo(4);
			elsewhere("UPDATE tool SET name = 'pan'");
			assertRefused("Recipe.tools");
		});
	}

	@Test
	void listFromBeforeTheLockCanGrowButNotBeReordered() throws Exception {
		inRequest(() -> {
			List<String> steps = recipe().method.steps;
			assertThat(steps).hasSize(2);
			elsewhere("INSERT INTO step (recipe_id, place, text) VALUES (1, 2, 'eat')");
			takeLock();
			steps.add("cut");
			commit();
			assertThat(recipe().method.steps).containsExactly("cut", "boil", "eat", "cut");
			Collections.swap(steps, 0, 1);
			assertThatExceptionOfType(OptimisticLockingFailureException.class).isThrownBy(this::commit);
		});
	}

	@Test
	void deletedRowIsNoLongerFoundAndCanBeCreatedAgain() throws Exception {
		inRequest(() -> {
			assertThat(product().reviews).hasSize(2);
			elsewhere("DELETE FROM review; DELETE FROM tag; DELETE FROM product");
			takeLock();
			assertThat(product()).isNull();
			Store.Product again = new Store.Product();
			again.id = 1;
			this.transactions.executeWithoutResult((status) -> this.entities.persist(again));
		});
		assertThat(stored("stock FROM product")).isZero();
	}

	@Test
	void writeToAnEntityWhoseRowWasDeletedFailsTheCommit() throws Exception {
		inRequest(() -> {
			Store.Maker maker = this.entities.find(Store.Maker.class, 2L);
			elsewhere("DELETE FROM maker WHERE id = 2");
			takeLock();
			maker.rating++;
			assertThatExceptionOfType(OptimisticLockingFailureException.class).isThrownBy(this::commit);
		});
	}

	@Test
	void deletedEntityThatTheCallerChangedOrRefersToIsRefused() throws Exception {
		inRequest(() -> {
			Store.Maker maker = this.entities.find(Store.Maker.class, 2L);
			elsewhere("DELETE FROM maker WHERE id = 2");
			maker.rating++;
			assertRefused("has changed a dev.distlock.jpa.Store$Maker");
			maker.rating--;
			product().maker = maker;
			assertRefused("Product.maker refers to");
		});
	}

	@Test
	void entityThatSomebodyElseHidBehindItsRestrictionCountsAsDeleted() throws Exception {
		elsewhere("INSERT INTO booking (id, cancelled) VALUES (1, false)");
		inRequest(() -> {
			assertThat(this.entities.find(Store.Booking.class, 1L)).isNotNull();
			elsewhere("UPDATE booking SET cancelled = true");
			takeLock();
			assertThat(this.entities.find(Store.Booking.class, 1L)).isNull();
		});
	}

	@Test
	void entityThatTheCallerHidStaysManagedAndFresh() throws Exception {
		elsewhere("INSERT INTO booking (id, cancelled, ledger_id) VALUES (1, false, 1)");
		inRequest(() -> {
			Store.Booking booking = this.entities.find(Store.Booking.class, 1L);
			assertThat(booking.guests).isEmpty();
			booking.cancelled = true;
			commit();
			elsewhere("INSERT INTO guest (booking_id, name) VALUES (1, 'Ann')");
			takeLock();
			assertThat(booking.guests).containsExactly("Ann");
			booking.cancelled = false;
			commit();
		});
		assertThat(stored("COUNT(*) FROM booking WHERE NOT cancelled")).isOne();
	}

	@Test
	void otherProviderIsRefusedUnlessTheLockGuardsNoEntity() {
		EntityManager other = (EntityManager) Proxy.newProxyInstance(getClass().getClassLoader(),
				new Class<?>[] { EntityManager.class }, (proxy, method, arguments) -> proxy);
		TransactionSynchronizationManager.bindResource(this, new EntityManagerHolder(other));
		try {
			assertRefused("only Hibernate's");
			this.locks.acquire(LockRequest.of("1").name("unrefreshed")).close();
		}
		finally {
			TransactionSynchronizationManager.unbindResource(this);
		}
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
	void guardRefusesToSaveADetachedEntityFromBeforeTheLock() {
		Store.Product given = product();
		Store.Maker maker = this.entities.find(Store.Maker.class, 1L);
		elsewhere("UPDATE product SET stock = 49");
		given.size.width++;
		maker.rating++;
		assertThatException().isThrownBy(() -> this.shop.save(1, given))
			.withMessageContainingAll("product:1", "detached dev.distlock.jpa.Store$Product", "freshReads = false");
		assertThatIllegalStateException().isThrownBy(() -> guarded(() -> merge(maker)));
		assertThat(stored("stock FROM product")).isEqualTo(49);
		this.locks.executeWithoutResult(this.lock.guardCommit().freshReads(false), (lease) -> merge(maker));
		assertThat(stored("rating FROM maker WHERE id = 1")).isEqualTo(2);
	}

	@Test
	void guardRefusesADetachedEntityThatHasMadeTheSameChangeAsTheLastHolder() {
		Store.Product given = product();
		elsewhere("UPDATE product SET stock = 49");
		given.stock--;
		assertThatIllegalStateException().isThrownBy(() -> guarded(() -> merge(given)));
	}

	@Test
	void guardRefusesAnOldEntityThatASaveCascadesToOrThatWasDeserialized() {
		Store.Review old = this.entities.find(Store.Review.class, 1L);
		elsewhere("UPDATE review SET stars = 5");
		Store.Product built = new Store.Product();
		built.id = 1;
		built.reviews.add(old);
		assertThatException().isThrownBy(() -> this.shop.save(1, built)).withMessageContaining("Store$Review");
		Store.Ticket ticket = new Store.Ticket();
		this.transactions.executeWithoutResult((status) -> this.entities.persist(ticket));
		Store.Ticket fromHttpSession = SerializationUtils.clone(ticket);
		fromHttpSession.notes.add("late");
		assertThatIllegalStateException().isThrownBy(() -> guarded(() -> merge(fromHttpSession)));
	}

	@Test
	void guardSavesWhatWasLoadedUnderTheLockOrIsNewBuiltVersionedOrOnlyCascadedTo() {
		Store.Ledger versioned = this.entities.find(Store.Ledger.class, 1L);
		Store.Review unchanged = this.entities.find(Store.Review.class, 1L);
		guarded(() -> {
			versioned.total = 1;
			merge(versioned);
			Store.Product product = this.transactions.execute((status) -> product());
			product.reviews = new ArrayList<>(List.of(unchanged));
			product.stock--;
			merge(product);
			for (long id : new long[] { 2, 3 }) {
				Store.Maker built = new Store.Maker();
				built.id = id;
				built.rating = 10;
				merge(built);
			}
		});
		assertThat(List.of(stored("total FROM ledger"), stored("stock FROM product"), stored("SUM(rating) FROM maker")))
			.containsExactly(1, 49, 21);
	}

	@Test
	void guardSavesAnEntityThatTheLockRefreshedAndTheWorkDetached() throws Exception {
		inRequest(() -> {
			Store.Product product = product();
			guarded(() -> {
				this.entities.clear();
				product.stock--;
				merge(product);
			});
		});
		assertThat(stored("stock FROM product")).isEqualTo(49);
	}

	private void guarded(Runnable work) {
		this.locks.executeWithoutResult(this.lock.guardCommit(), (lease) -> work.run());
	}

	private void merge(Object entity) {
		this.transactions.executeWithoutResult((status) -> this.entities.merge(entity));
	}

	private void assertRefused(String cause) {
		assertThatIllegalStateException().isThrownBy(this::takeLock)
			.withMessageContainingAll(this.lock.getName(), cause, "freshReads = false");
		assertThat(CompletableFuture.runAsync(() -> this.locks.acquire(this.lock.freshReads(false)).close()))
			.succeedsWithin(Duration.ofSeconds(30));
	}

}
