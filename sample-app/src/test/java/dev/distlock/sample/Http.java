package dev.distlock.sample;

import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

import static org.assertj.core.api.Assertions.assertThat;

/** Sends requests and checks their answers. */
final class Http {

	private static final HttpClient client = HttpClient.newHttpClient();

	private Http() {
	}

	static CompletableFuture<HttpResponse<String>> send(String method, String url) {
		return client.sendAsync(HttpRequest.newBuilder(URI.create(url))
			.method(method, BodyPublishers.noBody())
			.timeout(Duration.ofSeconds(60))
			.build(), BodyHandlers.ofString());
	}

	/** Returns the body of an answer that must be 200. */
	static JsonNode json(CompletableFuture<HttpResponse<String>> answer) {
		HttpResponse<String> response = answer.join();
		assertThat(response.statusCode()).as(response.body()).isEqualTo(200);
		return JsonMapper.shared().readTree(response.body());
	}

	static void assertProblem(HttpResponse<String> response, int status) {
		assertThat(response.statusCode()).as(response.body()).isEqualTo(status);
		assertThat(response.headers().firstValue("Content-Type")).hasValue("application/problem+json");
	}

}
