package com.example.shop;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.charset.StandardCharsets;

import com.jayway.jsonpath.JsonPath;
import dev.distlock.support.RedisTestBase;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.test.context.SpringBootTest.WebEnvironment;
import org.springframework.boot.test.web.server.LocalServerPort;

import static org.assertj.core.api.Assertions.assertThat;

@EnabledIfSystemProperty(named = "consumer.variant", matches = "actuator")
@SpringBootTest(webEnvironment = WebEnvironment.RANDOM_PORT,
		properties = { "server.address=127.0.0.1", "management.endpoints.web.exposure.include=locks,health,metrics",
				"management.endpoint.health.show-details=always" })
class ActuatorTests extends RedisTestBase {

	@Autowired
	Orders orders;

	@LocalServerPort
	int port;

	@Test
	void endpointListsWhatIsHeld() {
		assertThat(this.orders.change("a", () -> get("locks", "$.held[0].key"))).isEqualTo("order:a");
	}

	@Test
	void endpointShowsOneKey() {
		assertThat(this.orders.change("b", () -> get("locks?key=order:b", "$.holders[0].mode"))).isEqualTo("EXCLUSIVE");
		assertThat(this.orders.read("c", () -> get("locks/order:c", "$.holders[0].mode"))).isEqualTo("SHARED");
	}

	@Test
	void endpointShowsTheFleetAndHintsAtAPattern() {
		assertThat(this.orders.change("e", () -> get("locks?scope=fleet&name=order", "$.holds[0].key")))
			.isEqualTo("order:e");
		assertThat(get("locks?key=order:*", "$.hint")).asString().contains("scope=fleet");
	}

	@Test
	void healthHasTheComponent() {
		assertThat(get("health", "$.components.locks.status")).isEqualTo("UP");
		assertThat(get("health/locks", "$.details.answering")).isEqualTo(1);
	}

	@Test
	void outcomesAreCounted() {
		this.orders.change("d", () -> "ran");
		assertThat((Double) get("metrics/distlock.outcomes?tag=outcome:acquired", "$.measurements[0].value"))
			.isPositive();
	}

	private Object get(String path, String jsonPath) {
		try (InputStream body = URI.create("http://127.0.0.1:" + this.port + "/actuator/" + path)
			.toURL()
			.openStream()) {
			return JsonPath.read(new String(body.readAllBytes(), StandardCharsets.UTF_8), jsonPath);
		}
		catch (IOException ex) {
			throw new UncheckedIOException(ex);
		}
	}

}
