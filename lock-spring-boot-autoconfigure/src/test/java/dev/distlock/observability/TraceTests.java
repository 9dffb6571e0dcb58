package dev.distlock.observability;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import java.util.stream.IntStream;

import dev.distlock.Lease;
import dev.distlock.LockLostException;
import dev.distlock.LockRequest;
import dev.distlock.ReactiveLockTemplate;
import dev.distlock.support.Instance;
import dev.distlock.support.SpringTestCase;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationHandler;
import io.micrometer.observation.ObservationRegistry;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.slf4j.MDC;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.util.Assert;

import static dev.distlock.support.Rig.PATIENCE;
import static dev.distlock.support.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

/** Spans, and the trace id in warnings and on other threads. */
@ExtendWith(OutputCaptureExtension.class)
class TraceTests extends SpringTestCase {

	private final Instance app = start(List.of("distributed-lock.lease-time=1500ms", "distributed-lock.warn-after=50ms",
			"distributed-lock.local-handoff=1h"), OperationsTests.Traces.class);

	private final ObservationRegistry registry = this.app.bean(ObservationRegistry.class);

	private final List<Observation.Context> stopped = new CopyOnWriteArrayList<>();

	private volatile boolean scopesFail;

	@BeforeEach
	void record() {
		this.registry.observationConfig().observationHandler(new ObservationHandler<>() {

			@Override
			public boolean supportsContext(Observation.Context context) {
				return true;
			}

			@Override
			public void onStart(Observation.Context context) {
				context.put("started in", where());
			}

			@Override
			public void onScopeOpened(Observation.Context context) {
				Assert.state(!TraceTests.this.scopesFail, "on purpose");
			}

			@Override
			public void onStop(Observation.Context context) {
				TraceTests.this.stopped.add(context);
			}

		});
	}

	@AfterEach
	void clear() {
		MDC.clear();
	}

	@Test
	void holdIsASpanOfTheCallersTraceWithItsKeyAndEndsAtTheRelease() {
		Observation request = Observation.start("request", this.registry);
		Lease lease = request.scoped(() -> this.app.locks().acquireAsync(LockRequest.of("7").name("order"))).join();
		eventually().until(() -> !spans("distlock.acquire").isEmpty());
		assertThat(spans("distlock.held")).isEmpty();
		lease.close();
		Observation.Context hold = eventually().until(() -> spans("distlock.held"), (it) -> !it.isEmpty()).get(0);
		assertThat(hold.getParentObservation()).isSameAs(request);
		assertThat(hold.getLowCardinalityKeyValues()).isEmpty();
		assertThat(hold.getHighCardinalityKeyValues()).map((it) -> it.getKey() + "=" + it.getValue())
			.containsExactlyInAnyOrder("key=order:7", "lock=order", "outcome=released");
	}

	@Test
	void warningsOfALongHoldAndOfALossCarryTheHoldersTraceId(CapturedOutput log) {
		MDC.put("traceId", "abc\n123");
		Lease lease = this.app.locks().acquire("key");
		MDC.clear();
		eventually().until(() -> log.getAll().contains("asked for it (trace 'abc\\u000a123')"));
		lose(lease);
		eventually().until(() -> log.getAll().contains("failover (trace 'abc\\u000a123')"));
		assertThatExceptionOfType(LockLostException.class).isThrownBy(lease::close);
		eventually().untilAsserted(() -> assertThat(spans("distlock.held")).singleElement()
			.matches((hold) -> hold.getHighCardinalityKeyValue("outcome").getValue().equals("lost")));
	}

	@Test
	void asynchronousWorkRunsInItsCallersTraceAndLeavesNoneBehind() {
		Observation request = Observation.start("request", this.registry);
		Supplier<CompletableFuture<String>> call = () -> this.app.locks()
			.executeAsync(LockRequest.of("key"), (lease) -> CompletableFuture.completedFuture(where()));
		MDC.put("traceId", "abc");
		assertThat(request.scoped(call).join()).isEqualTo("request abc");
		MDC.clear();
		IntStream.range(0, 10).forEach((again) -> assertThat(call.get().join()).isEqualTo("none null"));
	}

	@Test
	void publisherTakesItsTraceFromTheSubscribersContext() {
		Observation request = Observation.start("request", this.registry);
		assertThat(this.app.bean(ReactiveLockTemplate.class)
			.execute(LockRequest.of("key"), (lease) -> Mono.just(where()))
			.contextWrite((context) -> context.put("micrometer.observation", request))
			.block()).startsWith("request");
		eventually().untilAsserted(() -> assertThat(spans("distlock.held")).singleElement()
			.matches((hold) -> request.equals(hold.getParentObservation())));
	}

	@Test
	void publisherLeavesItsTraceToNoLaterOneAndPassesItToANestedOne() {
		ReactiveLockTemplate locks = this.app.bean(ReactiveLockTemplate.class);
		Mono<String> inner = locks.execute("inner", (lease) -> Mono.just(where()));
		Mono<String> outer = locks.execute("outer", (lease) -> Mono.delay(Duration.ofMillis(1)).then(inner));
		MDC.put("traceId", "abc");
		assertThat(Observation.start("request", this.registry)
			.scoped(() -> Flux.concat(outer, inner, inner).collectList().block()))
			.containsExactly("request abc", "none null", "none null");
	}

	@Test
	void holdDoesNotStartInsideTheRequestThatPassedItOn() {
		Lease ahead = this.app.locks().acquire("key");
		CompletableFuture<Lease> next = Observation.start("next", this.registry)
			.scoped(() -> this.app.locks().acquireAsync(LockRequest.of("key").waitTime(PATIENCE)));
		Observation.start("ahead", this.registry).scoped(ahead::close);
		next.join().close();
		eventually().until(() -> spans("distlock.held").size() == 2);
		assertThat(spans("distlock.held"))
			.noneMatch((hold) -> hold.<String>getRequired("started in").startsWith("ahead"));
	}

	@Test
	void handlerThatFailsOnAnotherThreadStopsNeitherTheWorkNorTheRelease() {
		Lease ahead = rival().acquire("key");
		CompletableFuture<Boolean> work = Observation.start("request", this.registry)
			.scoped(() -> this.app.locks()
				.executeAsync(LockRequest.of("key").waitTime(PATIENCE),
						(lease) -> CompletableFuture.completedFuture(lease.isHeld())));
		this.scopesFail = true;
		ahead.close();
		assertThat(work).succeedsWithin(PATIENCE).isEqualTo(true);
		assertThat(isLocked("key")).isFalse();
	}

	private String where() {
		Observation current = this.registry.getCurrentObservation();
		return ((current != null) ? current.getContext().getName() : "none") + " " + MDC.get("traceId");
	}

	private List<Observation.Context> spans(String name) {
		return this.stopped.stream().filter((it) -> it.getName().equals(name)).toList();
	}

}
