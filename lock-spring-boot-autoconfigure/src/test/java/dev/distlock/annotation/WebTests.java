package dev.distlock.annotation;

import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.stream.Stream;

import dev.distlock.DistributedLock;
import dev.distlock.LockBusyException;
import dev.distlock.support.Applications;
import dev.distlock.test.AutoConfigureDistributedLock;
import dev.distlock.test.InMemoryLocks;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import org.json.JSONObject;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.publisher.Mono;

import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.annotation.Order;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebExceptionHandler;
import org.springframework.web.servlet.HandlerExceptionResolver;
import org.springframework.web.servlet.ModelAndView;

import static org.assertj.core.api.Assertions.assertThat;

/** What a client of Spring MVC or WebFlux gets when its request has no lock. */
class WebTests {

	@AutoClose
	private ConfigurableApplicationContext app;

	@ParameterizedTest
	@ValueSource(strings = { "servlet", "reactive" })
	void busyIs409AndUnavailableIs503UnlessTheApplicationAnswers(String stack) throws Exception {
		start(stack, stack.equals("servlet") ? OwnResolver.class : OwnHandler.class);
		InMemoryLocks locks = this.app.getBean(InMemoryLocks.class);
		Stream.of("secret", "annotated", "global").forEach(locks::holdElsewhere);
		for (String path : List.of("/blocking/secret", "/mono/secret")) {
			assertProblem(get(path), 409);
		}
		assertThat(get("/blocking/free").statusCode()).isEqualTo(200);
		assertThat(get("/lost").statusCode()).isEqualTo(500);
		assertThat(get("/handled/annotated").statusCode()).isEqualTo(423);
		assertThat(get("/blocking/global").statusCode()).isEqualTo(429);
		locks.setUnavailable(true);
		assertProblem(get("/mono/secret"), 503);
	}

	@ParameterizedTest
	@ValueSource(strings = { "servlet", "reactive" })
	void settingTurnsItOff(String stack) throws Exception {
		start(stack, Handled.class, "distributed-lock.web.problem-details=off");
		this.app.getBean(InMemoryLocks.class).holdElsewhere("secret");
		assertThat(get("/mono/secret").statusCode()).isEqualTo(500);
	}

	private static void assertProblem(HttpResponse<String> response, int status) throws Exception {
		assertThat(response.statusCode()).isEqualTo(status);
		assertThat(response.headers().firstValue("Content-Type").orElseThrow()).startsWith("application/problem+json");
		assertThat(new JSONObject(response.body()).getInt("status")).isEqualTo(status);
		assertThat(response.body()).doesNotContain("secret", "elsewhere");
	}

	private void start(String stack, Class<?> more, String... settings) {
		this.app = Applications.start(List.of(Orders.class, Handled.class, more),
				Stream
					.concat(Stream.of("spring.main.web-application-type=" + stack, "distributed-lock.wait-time=0"),
							Stream.of(settings))
					.toArray(String[]::new));
	}

	private HttpResponse<String> get(String path) throws Exception {
		URI uri = URI.create("http://127.0.0.1:" + this.app.getEnvironment().getProperty("local.server.port") + path);
		return HttpClient.newHttpClient()
			.send(HttpRequest.newBuilder(uri).build(), HttpResponse.BodyHandlers.ofString());
	}

	private static boolean isForTheGlobalHandler(Throwable failure) {
		return failure instanceof LockBusyException busy && busy.keys().contains("global");
	}

	@RestController
	@AutoConfigureDistributedLock
	static class Orders {

		@Autowired
		private InMemoryLocks locks;

		@GetMapping("/blocking/{key}")
		@DistributedLock(key = "#key")
		String blocking(@PathVariable String key) {
			return "done";
		}

		@GetMapping("/mono/{key}")
		@DistributedLock(key = "#key")
		Mono<String> mono(@PathVariable String key) {
			return Mono.just("done");
		}

		@GetMapping("/lost")
		@DistributedLock(name = "lost")
		void lost() {
			this.locks.loseLease("lost");
		}

	}

	@RestController
	static class Handled {

		@GetMapping("/handled/{key}")
		@DistributedLock(key = "#key")
		void handled(@PathVariable String key) {
		}

		@ExceptionHandler(LockBusyException.class)
		ResponseEntity<Void> busy() {
			return ResponseEntity.status(423).build();
		}

	}

	static class OwnResolver implements HandlerExceptionResolver {

		@Override
		public ModelAndView resolveException(HttpServletRequest request, HttpServletResponse response, Object handler,
				Exception failure) {
			if (!isForTheGlobalHandler(failure)) {
				return null;
			}
			response.setStatus(429);
			return new ModelAndView();
		}

	}

	@Order(-2)
	static class OwnHandler implements WebExceptionHandler {

		@Override
		public Mono<Void> handle(ServerWebExchange exchange, Throwable failure) {
			return isForTheGlobalHandler(failure)
					? Mono.fromRunnable(() -> exchange.getResponse().setRawStatusCode(429)) : Mono.error(failure);
		}

	}

}
