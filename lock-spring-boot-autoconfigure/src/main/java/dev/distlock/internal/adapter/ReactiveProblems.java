package dev.distlock.internal.adapter;

import dev.distlock.internal.support.RateLimitedLog;
import reactor.core.publisher.Mono;

import org.springframework.core.Ordered;
import org.springframework.http.MediaType;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebExceptionHandler;

/**
 * Answers for WebFlux, after the application's handlers and just before Spring Boot's.
 */
public final class ReactiveProblems implements WebExceptionHandler, Ordered {

	private final RateLimitedLog log;

	public ReactiveProblems(RateLimitedLog log) {
		this.log = log;
	}

	@Override
	public Mono<Void> handle(ServerWebExchange exchange, Throwable failure) {
		ServerHttpResponse response = exchange.getResponse();
		Problem problem = response.isCommitted() ? null : Problem.of(failure, this.log);
		if (problem == null) {
			return Mono.error(failure);
		}
		response.setStatusCode(problem.status);
		response.getHeaders().setContentType(MediaType.APPLICATION_PROBLEM_JSON);
		return response.writeWith(Mono.just(response.bufferFactory().wrap(problem.body())));
	}

	/**
	 * Boot's handler has the same order, and takes every failure. This handler runs
	 * before it because it is registered first.
	 */
	@Override
	public int getOrder() {
		return -1;
	}

}
