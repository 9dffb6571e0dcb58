package dev.distlock.manual;

import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

import dev.distlock.DistributedLock;
import dev.distlock.Lease;
import dev.distlock.LockLostException;
import dev.distlock.LockRequest;
import dev.distlock.support.Instance;
import dev.distlock.support.RedisServer;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Mono;

import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.cache.concurrent.ConcurrentMapCacheManager;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.mock.web.MockHttpServletResponse;
import org.springframework.test.web.servlet.MockMvc;
import org.springframework.test.web.servlet.setup.MockMvcBuilders;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatException;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.springframework.test.web.servlet.request.MockMvcRequestBuilders.asyncDispatch;
import static org.springframework.test.web.servlet.request.MockMvcRequestBuilders.post;

/** The recipes of the manual, as they are written there. */
class RecipeExampleTests extends ManualTestCase {

	private final Instance app = start(List.of("distributed-lock.wait-time=30s"), Shop.class, Prices.class,
			TransferService.class, PaymentWebhook.class, PriceCache.class, Cached.class, EditSessions.class,
			CommentService.class)
		.warmedUp();

	private final JdbcTemplate jdbc = this.app.bean(JdbcTemplate.class);

	@Test
	void transfersKeepTheTotal() throws Exception {
		TransferService transfers = this.app.bean(TransferService.class);
		this.rig.inParallel(12, (number) -> transfers.transfer(1 + number % 2, 2 - number % 2, 1));
		transfers.transfer(1, 3, 4);
		assertThat(this.jdbc.queryForList("SELECT balance FROM account ORDER BY id", Integer.class)).containsExactly(6,
				10, 14);
	}

	@Test
	void webhookDeliveredManyTimesCountsOnce() throws Exception {
		PaymentWebhook webhook = this.app.bean(PaymentWebhook.class);
		this.rig.inParallel(8, (number) -> webhook.onPayment("evt_1"));
		webhook.onPayment("evt_1");
		assertThat(this.jdbc.queryForList("SELECT id FROM event", String.class)).containsExactly("evt_1");
	}

	@Test
	void articleStaysLockedUntilAnotherInstanceSavesIt() {
		this.jdbc.execute("CREATE TABLE article (id VARCHAR, body VARCHAR); INSERT INTO article VALUES ('7', 'old')");
		EditSessions here = this.app.bean(EditSessions.class);
		EditSessions elsewhere = new EditSessions(this.rival, this.jdbc);
		assertThatIllegalArgumentException().isThrownBy(() -> elsewhere.save("7", "wrong", here.begin("8")));
		String handedOver = here.begin("7");
		assertThat(this.redis.<String>call((it) -> it.get("lock:article:7")))
			.matches("handed-over(:[0-9a-f]{32}){2}:x");
		elsewhere.save("7", "new", handedOver);
		assertThat(isLocked("article:7")).isFalse();
		assertThatExceptionOfType(LockLostException.class).isThrownBy(() -> here.save("7", "again", handedOver));
		assertThat(this.jdbc.queryForObject("SELECT body FROM article", String.class)).isEqualTo("new");
	}

	@Test
	void onlyASuccessfulSubmitKeepsTheNextOut() {
		this.jdbc.execute("CREATE TABLE comment (user_id INT, text VARCHAR)");
		CommentService comments = this.app.bean(CommentService.class);
		assertThatIllegalArgumentException().isThrownBy(() -> comments.post(7, " "));
		comments.post(7, "Hello");
		assertBusy(() -> comments.post(7, "Hello"));
		assertThat(this.jdbc.queryForList("SELECT text FROM comment", String.class)).containsExactly("Hello");
	}

	@Test
	void cacheIsRefilledOnce() throws Exception {
		PriceCache prices = this.app.bean(PriceCache.class);
		List<Future<Integer>> callers = this.rival.execute("price:tea", (lease) -> {
			List<Future<Integer>> waiting = Stream.generate(() -> this.rig.async(() -> prices.price("tea")))
				.limit(4)
				.toList();
			this.app.awaitWaiters(4);
			return waiting;
		});
		for (Future<Integer> caller : callers) {
			assertThat(caller.get()).isEqualTo(3);
		}
		assertThat(this.app.bean(Prices.class).lookUps).hasValue(1);
	}

	@Test
	void lockIsOutsideTheCache() {
		Cached cached = this.app.bean(Cached.class);
		cached.value();
		whileHeldElsewhere("cached", () -> assertBusy(cached::value));
	}

	@Test
	void reactiveEndpointAnswersAndIsAConflictWhileBusy() throws Exception {
		RedisServer mortal = this.rig.own(new RedisServer());
		Instance shop = this.rig.start(mortal.settings(), Charges.class, ReactiveOrderController.class).warmedUp();
		MockMvc web = MockMvcBuilders.standaloneSetup(shop.bean(ReactiveOrderController.class))
			.setControllerAdvice(new LockProblems())
			.build();
		Callable<MockHttpServletResponse> pay = () -> web
			.perform(asyncDispatch(web.perform(post("/orders/7/pay")).andReturn()))
			.andReturn()
			.getResponse();
		assertThat(pay.call().getContentAsString()).matches("paid 7 with [1-9]\\d*");
		assertThat(this.rig.start(mortal).locks().execute("order:7", (lease) -> pay.call()).getStatus()).isEqualTo(409);
		mortal.kill();
		assertThat(pay.call().getStatus()).isEqualTo(503);
	}

	@Test
	void tenantsDoNotShareLocksAndOnlyListedNamesNeedNone() {
		Instance shop = start(List.of(), TenantKeys.class, Shop.class, NightlyReport.class);
		LockRequest order = LockRequest.of("7").name("order");
		TenantKeys.TENANT.set("acme");
		try (Lease ignored = shop.locks().acquireAsync(order).join()) {
			TenantKeys.TENANT.set("globex");
			shop.locks()
				.executeWithoutResult(order, (lease) -> assertThat(this.redis.keys("lock:[^~]*"))
					.containsExactly("lock:acme/order:7", "lock:globex/order:7"));
		}
		finally {
			TenantKeys.TENANT.remove();
		}
		shop.bean(NightlyReport.class).run();
		assertThat(shop.bean(JdbcTemplate.class).queryForList("SELECT total FROM report")).isNotEmpty();
		assertThatException().isThrownBy(() -> shop.locks().acquire(order)).withMessage("No tenant is set");
	}

	@EnableCaching
	static class Prices {

		final AtomicInteger lookUps = new AtomicInteger();

		@Bean
		CacheManager caches() {
			return new ConcurrentMapCacheManager();
		}

		@Bean
		PriceCache.PriceList priceList() {
			return (product) -> {
				this.lookUps.incrementAndGet();
				return 3;
			};
		}

	}

	static class Charges implements ReactiveOrderController.Gateway {

		@Override
		public Mono<String> charge(long orderId, long fencingToken) {
			return Mono.just("paid " + orderId + " with " + fencingToken);
		}

	}

	static class Cached {

		@Cacheable("cached")
		@DistributedLock(name = "cached", waitTime = "0")
		String value() {
			return "value";
		}

	}

}
