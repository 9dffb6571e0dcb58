package dev.distlock.spring;

import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;

import dev.distlock.DistributedLock;
import dev.distlock.LeaderElection;
import dev.distlock.Lease;
import dev.distlock.LockBusyException;
import dev.distlock.LockKeyResolver;
import dev.distlock.LockMode;
import dev.distlock.LockRequest;
import dev.distlock.LockTemplate;
import dev.distlock.LockUnavailableException;
import dev.distlock.OnBusy;
import dev.distlock.ReactiveLockTemplate;
import dev.distlock.support.Instance;
import dev.distlock.support.Rig;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Mono;

import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.cache.concurrent.ConcurrentMapCache;
import org.springframework.cache.concurrent.ConcurrentMapCacheManager;
import org.springframework.context.annotation.Bean;
import org.springframework.http.ResponseEntity;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.mock.web.MockHttpServletResponse;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.test.web.servlet.MockMvc;
import org.springframework.test.web.servlet.request.MockMvcRequestBuilders;
import org.springframework.test.web.servlet.setup.MockMvcBuilders;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.bind.annotation.RestControllerAdvice;

import static dev.distlock.support.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatException;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

/** The recipes of the manual, as they are written there. */
class RecipeTests extends SpringTestCase {

	private final Instance app = start(Database.Jdbc.class, Recipes.class, Caching.class);

	private final Recipes recipes = this.app.bean(Recipes.class);

	private final JdbcTemplate jdbc = this.app.bean(JdbcTemplate.class);

	@Test
	void transfersKeepTheTotal() throws Exception {
		this.jdbc.update("UPDATE account SET balance = 10");
		this.rig.inParallel(12, (number) -> this.recipes.transfer(1 + number % 2, 2 - number % 2, 1));
		assertThat(this.jdbc.queryForList("SELECT balance FROM account", Integer.class)).containsExactly(10, 10);
	}

	@Test
	void webhookDeliveredManyTimesCountsOnce() throws Exception {
		this.rig.inParallel(8, (number) -> this.recipes.onPayment("evt_1"));
		this.recipes.onPayment("evt_1");
		assertThat(this.jdbc.queryForList("SELECT id FROM event", String.class)).containsExactly("evt_1");
	}

	@Test
	void nightlyJobIsSkippedByALateInstance() {
		this.recipes.nightlyReport();
		this.recipes.nightlyReport();
		assertThat(this.recipes.loads()).isEqualTo(1);
	}

	@Test
	void cacheIsRefilledOnce() throws Exception {
		this.rig.inParallel(8, (number) -> assertThat(this.recipes.price("tea")).isEqualTo("loaded tea"));
		assertThat(this.recipes.loads()).isEqualTo(1);
	}

	@Test
	void lockIsOutsideTheCache() {
		this.recipes.cached();
		rival().executeWithoutResult("cached",
				(lease) -> assertThatExceptionOfType(LockBusyException.class).isThrownBy(this.recipes::cached));
	}

	@Test
	void reactiveEndpointAnswersAndIsAConflictWhileBusy() throws Exception {
		MockMvc web = MockMvcBuilders.standaloneSetup(start(Orders.class).bean(Orders.class))
			.setControllerAdvice(new LockProblems())
			.build();
		Callable<MockHttpServletResponse> pay = () -> web
			.perform(MockMvcRequestBuilders
				.asyncDispatch(web.perform(MockMvcRequestBuilders.post("/orders/7/pay")).andReturn()))
			.andReturn()
			.getResponse();
		assertThat(pay.call().getContentAsString()).startsWith("paid 7 with token ");
		assertThat(rival().execute("order:7", (lease) -> pay.call()).getStatus()).isEqualTo(409);
		this.redis.kill();
		assertThat(pay.call().getStatus()).isEqualTo(503);
	}

	@Test
	void quotaComesFromTheSettingsAndReadersShare() {
		Kinds kinds = start(List.of("distributed-lock.locks.export.permits=2", "distributed-lock.wait-time=0"),
				Kinds.class)
			.bean(Kinds.class);
		try (Lease reader = rival().acquire(LockRequest.of("catalogue").shared());
				Lease permit = rival().acquire(LockRequest.of("export").permits(2))) {
			kinds.read();
			assertThatExceptionOfType(LockBusyException.class).isThrownBy(kinds::rebuild);
			kinds.export();
			rival().executeWithoutResult(LockRequest.of("export").permits(2),
					(last) -> assertThatExceptionOfType(LockBusyException.class).isThrownBy(kinds::export));
			assertThat(reader.isHeld() && permit.isHeld()).isTrue();
		}
	}

	@Test
	void leaderPollsFromStartUpToShutdown() {
		Instance leader = start(Poller.class);
		Poller poller = leader.bean(Poller.class);
		eventually().until(() -> poller.token > 0);
		leader.close();
		eventually().until(() -> poller.token == 0);
	}

	@Test
	void templateRunsWorkOrHandsOutALease() {
		LockTemplate locks = this.app.locks();
		LockRequest order = LockRequest.of("42").name("order").waitTime(Duration.ofSeconds(5)).fenced();
		long token = locks.execute(order, (lease) -> {
			lease.ensureHeld();
			return lease.fencingToken();
		});
		assertThat(token).isPositive();
	}

	@Test
	void resolverMatchesTheKeysOfAnOlderLock() {
		LockTemplate locks = this.rig
			.start(Rig.with(this.redis.settings(), "distributed-lock.key-prefix="), Legacy.class)
			.locks();
		this.redis.call((it) -> it.psetex("lock4j:order#42", 60_000, "theirs"));
		assertThat(locks.tryAcquire(LockRequest.of("42").name("order"), Duration.ofSeconds(1))).isEmpty();
	}

	@Test
	void tenantsDoNotShareLocks() {
		LockTemplate locks = this.rig.start(this.redis.settings(), Tenants.class).locks();
		Tenants.TENANT.set("acme");
		try (Lease ignored = locks.acquireAsync(LockRequest.of("7").name("order")).join()) {
			Tenants.TENANT.set("globex");
			locks.executeWithoutResult(LockRequest.of("7").name("order"), (lease) -> assertThat(this.redis.keys("*"))
				.containsExactly("lock:acme/order:7", "lock:globex/order:7"));
		}
		finally {
			Tenants.TENANT.remove();
		}
	}

	@Test
	void leaderAndScheduledJobNeedNoTenant() {
		Instance app = this.rig.start(this.redis.settings(), Tenants.class, Poller.class, Database.Jdbc.class,
				Recipes.class);
		app.bean(Recipes.class).nightlyReport();
		eventually().until(() -> app.bean(Poller.class).token > 0);
		assertThat(this.redis.keys("lock:[^~]*")).containsExactly("lock:nightly-report", "lock:outbox-poller");
		assertThatException().isThrownBy(() -> app.locks().acquire("order")).withMessage("No tenant is set");
		app.close();
	}

	static class Recipes {

		private final JdbcTemplate jdbc;

		private final LockTemplate locks;

		private final Cache cache = new ConcurrentMapCache("prices");

		private final AtomicInteger loads = new AtomicInteger();

		Recipes(JdbcTemplate jdbc, LockTemplate locks) {
			this.jdbc = jdbc;
			this.locks = locks;
		}

		@DistributedLock(name = "account", key = "{#from, #to}")
		@Transactional
		public void transfer(long from, long to, int amount) {
			setBalance(from, balance(from) - amount);
			setBalance(to, balance(to) + amount);
		}

		@DistributedLock(name = "webhook", key = "#eventId")
		@Transactional
		public void onPayment(String eventId) {
			if (this.jdbc.queryForList("SELECT id FROM event WHERE id = ?", eventId).isEmpty()) {
				this.jdbc.update("INSERT INTO event VALUES (?)", eventId);
			}
		}

		@Scheduled(cron = "0 0 2 * * *")
		@DistributedLock(name = "nightly-report", onBusy = OnBusy.SKIP, minHoldTime = "5m")
		public void nightlyReport() {
			load("report");
		}

		public String price(String product) {
			String cached = this.cache.get(product, String.class);
			return (cached != null) ? cached : this.locks.execute(LockRequest.of(product).name("price"), (lease) -> {
				String price = this.cache.get(product, String.class);
				if (price == null) {
					price = load(product);
					this.cache.put(product, price);
				}
				return price;
			});
		}

		@Cacheable("cached")
		@DistributedLock(name = "cached", waitTime = "0")
		String cached() {
			return "value";
		}

		int loads() {
			return this.loads.get();
		}

		private String load(String what) {
			this.loads.incrementAndGet();
			LockSupport.parkNanos(20_000_000);
			return "loaded " + what;
		}

		private int balance(long id) {
			return this.jdbc.queryForObject("SELECT balance FROM account WHERE id = ?", Integer.class, id);
		}

		private void setBalance(long id, int balance) {
			this.jdbc.update("UPDATE account SET balance = ? WHERE id = ?", balance, id);
		}

	}

	static class Kinds {

		@DistributedLock(name = "catalogue", mode = LockMode.SHARED)
		public void read() {
		}

		@DistributedLock(name = "catalogue")
		public void rebuild() {
		}

		@DistributedLock(name = "export")
		public void export() {
		}

	}

	static class Poller {

		volatile long token;

		Poller(LeaderElection election) {
			election.stand("outbox-poller", new LeaderElection.Listener() {
				@Override
				public void elected(LeaderElection.Term term) {
					startPolling(term.fencingToken());
				}

				@Override
				public void deposed() {
					stopPolling();
				}
			});
		}

		private void startPolling(long token) {
			this.token = token;
		}

		private void stopPolling() {
			this.token = 0;
		}

	}

	@EnableCaching
	static class Caching {

		@Bean
		CacheManager caches() {
			return new ConcurrentMapCacheManager();
		}

	}

	@RestController
	static class Orders {

		private final ReactiveLockTemplate locks;

		Orders(ReactiveLockTemplate locks) {
			this.locks = locks;
		}

		@PostMapping("/orders/{id}/pay")
		@DistributedLock(name = "order", key = "#id", waitTime = "0", fenced = true)
		public Mono<String> pay(@PathVariable long id) {
			return this.locks.current().flatMap((lease) -> charge(id, lease.fencingToken()));
		}

		private Mono<String> charge(long id, long token) {
			return Mono.just("paid " + id + " with token " + token);
		}

	}

	@RestControllerAdvice
	static class LockProblems {

		@ExceptionHandler
		ResponseEntity<String> busy(LockBusyException ex) {
			return ResponseEntity.status(409).body("This is already in progress");
		}

		@ExceptionHandler
		ResponseEntity<String> unavailable(LockUnavailableException ex) {
			return ResponseEntity.status(503).body("Try again later");
		}

	}

	static class Legacy {

		@Bean
		LockKeyResolver lock4jKeys() {
			return (name, key) -> "lock4j:" + ((name != null) ? name + "#" + key : key);
		}

	}

	static class Tenants {

		static final ThreadLocal<String> TENANT = new ThreadLocal<>();

		@Bean
		LockKeyResolver tenantKeys() {
			Set<String> forAllTenants = Set.of("outbox-poller", "nightly-report");
			return (name, key) -> {
				String lock = LockKeyResolver.DEFAULT.resolve(name, key);
				return forAllTenants.contains((name != null) ? name : key) ? lock
						: Objects.requireNonNull(TENANT.get(), "No tenant is set") + "/" + lock;
			};
		}

	}

}
