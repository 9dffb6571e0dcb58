package dev.distlock.jpa;

import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;

import dev.distlock.Lease;
import dev.distlock.LockRequest;
import dev.distlock.LockTemplate;
import dev.distlock.support.RedisTestBase;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import org.hibernate.SessionFactory;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.TestInfo;

import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.test.web.server.LocalServerPort;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.test.annotation.DirtiesContext;
import org.springframework.transaction.support.TransactionTemplate;

/** Runs scenarios on the thread of a real request to the {@link Store}. */
@SpringBootTest(classes = Store.class, webEnvironment = SpringBootTest.WebEnvironment.RANDOM_PORT, properties = {
		"server.address=127.0.0.1", "distributed-lock.locks.unrefreshed.refresh-entities=false",
		"spring.jpa.hibernate.ddl-auto=create", "spring.jpa.properties.hibernate.cache.use_query_cache=true",
		"spring.jpa.properties.hibernate.cache.use_second_level_cache=true",
		"spring.jpa.properties.hibernate.javax.cache.provider=com.github.benmanes.caffeine.jcache.spi.CaffeineCachingProvider",
		"spring.jpa.properties.hibernate.javax.cache.missing_cache_strategy=create" })
@DirtiesContext
abstract class JpaTestCase extends RedisTestBase {

	static {
		Enhancement.define(Leaflet.NAME);
	}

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

	@Autowired
	EntityManagerFactory factory;

	/** Each test has a lock of its own, since a warning is given once for each. */
	LockRequest lock;

	@BeforeEach
	void fillTables(TestInfo test) {
		this.lock = LockRequest.of("1").name(test.getTestMethod().orElseThrow().getName());
		elsewhere("""
				DELETE FROM guest; DELETE FROM booking; DELETE FROM review; DELETE FROM tag;
				DELETE FROM product; DELETE FROM maker; DELETE FROM ledger; DELETE FROM price;
				DELETE FROM step; DELETE FROM tool; DELETE FROM ingredient; DELETE FROM recipe;
				INSERT INTO maker (id, rating) VALUES (1, 1), (2, 2);
				INSERT INTO product (id, stock, width, maker_id) VALUES (1, 50, 10, 1);
				INSERT INTO review (id, stars, product_id) VALUES (1, 1, 1), (2, 2, 1);
				INSERT INTO tag (product_id, text) VALUES (1, 'new');
				INSERT INTO ledger (id, version, total) VALUES (1, 0, 0);
				INSERT INTO price (id, cents) VALUES (1, 10);
				INSERT INTO recipe (id, servings, title, minutes) VALUES (1, 2, 'Soup', 5);
				INSERT INTO step (recipe_id, place, text) VALUES (1, 0, 'cut'), (1, 1, 'boil');
				INSERT INTO tool (recipe_id, place, name) VALUES (1, 0, 'pot');
				INSERT INTO ingredient (recipe_id, name, grams) VALUES (1, 'leek', 100)""");
		this.factory.unwrap(SessionFactory.class).getCache().evictAllRegions();
	}

	Store.Product product() {
		return this.entities.find(Store.Product.class, 1L);
	}

	Store.Recipe recipe() {
		return this.entities.find(Store.Recipe.class, 1L);
	}

	void takeLock() {
		this.locks.executeWithoutResult(this.lock, Lease::ensureHeld);
	}

	void commit() {
		this.transactions.executeWithoutResult((status) -> this.entities.isOpen());
	}

	/** As another instance would, on a connection of its own. */
	void elsewhere(String sql) {
		CompletableFuture
			.runAsync(() -> this.transactions
				.executeWithoutResult((status) -> Stream.of(sql.split(";")).forEach(this.jdbc::execute)))
			.join();
	}

	int stored(String query) {
		return this.jdbc.queryForObject("SELECT " + query, Integer.class);
	}

	void inRequest(Runnable scenario) throws Exception {
		FutureTask<?> task = new FutureTask<>(scenario, null);
		this.web.scenarios.add(task);
		post("/run").join();
		task.get();
	}

	CompletableFuture<String> post(String path) {
		return this.http
			.sendAsync(HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + this.port + path))
				.POST(HttpRequest.BodyPublishers.noBody())
				.build(), HttpResponse.BodyHandlers.ofString())
			.thenApply(HttpResponse::body);
	}

}
