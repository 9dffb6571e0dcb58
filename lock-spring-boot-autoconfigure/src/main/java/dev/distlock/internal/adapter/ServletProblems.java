package dev.distlock.internal.adapter;

import java.io.IOException;

import dev.distlock.internal.support.RateLimitedLog;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import org.jspecify.annotations.Nullable;

import org.springframework.core.Ordered;
import org.springframework.http.MediaType;
import org.springframework.web.servlet.HandlerExceptionResolver;
import org.springframework.web.servlet.ModelAndView;

/** Answers for Spring MVC, after every other resolver has declined. */
public final class ServletProblems implements HandlerExceptionResolver, Ordered {

	private final RateLimitedLog log;

	public ServletProblems(RateLimitedLog log) {
		this.log = log;
	}

	@Override
	public @Nullable ModelAndView resolveException(HttpServletRequest request, HttpServletResponse response,
			@Nullable Object handler, Exception failure) {
		Problem problem = response.isCommitted() ? null : Problem.of(failure, this.log);
		if (problem == null) {
			return null;
		}
		try {
			response.setStatus(problem.status.value());
			response.setContentType(MediaType.APPLICATION_PROBLEM_JSON_VALUE);
			response.getOutputStream().write(problem.body());
			return new ModelAndView();
		}
		catch (IOException | IllegalStateException clientHasGoneOrWriterIsInUse) {
			return null;
		}
	}

	@Override
	public int getOrder() {
		return LOWEST_PRECEDENCE;
	}

}
