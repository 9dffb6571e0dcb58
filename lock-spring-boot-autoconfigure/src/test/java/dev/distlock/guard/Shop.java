package dev.distlock.guard;

import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.concurrent.CompletableFuture;

import dev.distlock.LockRequest;
import dev.distlock.LockTemplate;
import dev.distlock.support.Rig;
import jakarta.persistence.Entity;
import jakarta.persistence.EntityManager;
import jakarta.persistence.Id;
import jakarta.persistence.PersistenceContext;

import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.Environment;
import org.springframework.orm.jpa.persistenceunit.PersistenceManagedTypes;
import org.springframework.transaction.support.TransactionTemplate;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;

/**
 * A web application with Boot's defaults, so with open-in-view. A request pins a
 * connection before it locks.
 */
@RestController
@EnableAutoConfiguration
class Shop {

	private final HttpClient http = HttpClient.newHttpClient();

	@PersistenceContext
	private EntityManager entities;

	@Autowired
	private LockTemplate locks;

	@Autowired
	private TransactionTemplate transactions;

	@Autowired
	private Environment environment;

	static ConfigurableApplicationContext start(List<String> settings) {
		return new SpringApplicationBuilder(Shop.class).web(WebApplicationType.SERVLET)
			.run(Rig.with(settings, "server.port=0", "server.address=127.0.0.1")
				.stream()
				.map("--"::concat)
				.toArray(String[]::new));
	}

	@Bean
	static PersistenceManagedTypes types() {
		return PersistenceManagedTypes.of(Stock.class.getName());
	}

	@PostMapping("/")
	String sell() {
		Stock stock = this.entities.find(Stock.class, 1);
		return this.locks.execute(LockRequest.of("stock").guardCommit().waitTime(Rig.PATIENCE),
				(lease) -> this.transactions.execute((status) -> {
					if (stock.items == 0) {
						return "sold out";
					}
					stock.items--;
					return "sold";
				}));
	}

	@ExceptionHandler
	String explain(RuntimeException failure) {
		return failure.toString();
	}

	CompletableFuture<String> buy() {
		URI uri = URI.create("http://127.0.0.1:" + this.environment.getProperty("local.server.port") + "/");
		return this.http
			.sendAsync(HttpRequest.newBuilder(uri).POST(HttpRequest.BodyPublishers.noBody()).build(),
					HttpResponse.BodyHandlers.ofString())
			.thenApply(HttpResponse::body);
	}

	@Entity(name = "stock")
	static class Stock {

		@Id
		int id;

		int items;

	}

}
