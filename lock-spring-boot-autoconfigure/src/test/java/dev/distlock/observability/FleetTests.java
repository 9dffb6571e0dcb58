package dev.distlock.observability;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import dev.distlock.FleetView;
import dev.distlock.LeaderElection;
import dev.distlock.Lease;
import dev.distlock.LockAdmin;
import dev.distlock.LockMode;
import dev.distlock.LockRequest;
import dev.distlock.internal.observability.LocksEndpoint;
import dev.distlock.internal.store.Inspector;
import dev.distlock.internal.store.Prefixes;
import dev.distlock.internal.store.ReportStore;
import dev.distlock.support.Docs;
import dev.distlock.support.Electorate;
import dev.distlock.support.Instance;
import dev.distlock.support.Slow;
import dev.distlock.support.SpringTestCase;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import org.junit.jupiter.api.Test;

import org.springframework.boot.actuate.endpoint.InvalidEndpointRequestException;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;

import static dev.distlock.support.Rig.PATIENCE;
import static dev.distlock.support.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.junit.jupiter.api.Assumptions.assumingThat;

/** The fleet view's filters, bounds and costs. Each store's part is in the contract. */
class FleetTests extends SpringTestCase {

	@Test
	void viewIsFilteredByNameAndByPrefixWhichIsNoPattern() {
		Instance app = start();
		LockAdmin admin = start().bean(LockAdmin.class);
		try (Lease slow = app.locks().acquire(LockRequest.of(List.of("7", "8")).name("slow"));
				Lease read = app.locks().acquire(LockRequest.of("slow:*").shared())) {
			eventually().until(() -> admin.fleet().holds().size() == 3);
			for (LockAdmin any : List.of(admin, app.bean(LockAdmin.class))) {
				assertThat(any.fleet("slow", null).holds()).map(FleetView.Entry::key)
					.hasSameElementsAs(slow.keys())
					.hasSize(2);
				assertThat(any.fleet(null, "slow:*").holds()).singleElement()
					.matches((it) -> read.keys().contains(it.key()) && it.mode() == LockMode.SHARED);
				assertThat(any.fleet("slow", "slow:8").holds()).hasSize(1);
				assertThat(any.fleet("slo", null).holds()).isEmpty();
			}
		}
		eventually().until(() -> admin.fleet().holds().isEmpty());
	}

	@Test
	void reportIsBoundedAndThousandsOfOneNameHideNoOther() {
		Instance app = start(SimpleMeterRegistry.class);
		LockAdmin admin = start().bean(LockAdmin.class);
		List<Lease> leases = IntStream.range(0, 3)
			.mapToObj((batch) -> app.locks()
				.acquire(LockRequest.of(IntStream.range(0, 500).mapToObj((it) -> batch + "x".repeat(it) + it).toList())
					.name("bulk")
					.waitTime(PATIENCE)))
			.toList();
		try (Lease ignored = app.locks().acquire(LockRequest.of("1").name("rare"))) {
			eventually().until(() -> admin.fleet("rare", null).holds().size() == 1);
			assertThat(admin.fleet()).matches(FleetView::truncated).matches((view) -> view.holds().size() <= 100);
			assertThat(storedReports()).singleElement().asString().hasSizeLessThan(33_000);
			assertThat(app.bean(MeterRegistry.class).get("distlock.holders").tag("lock", "bulk").gauge().value())
				.isEqualTo(1500);
		}
		leases.forEach(Lease::close);
		eventually().until(() -> !admin.fleet().truncated()
				&& app.bean(MeterRegistry.class).get("distlock.holders").tag("lock", "bulk").gauge().value() == 0);
	}

	@Test
	void readIsBoundedAndSaysWhenAReportIsLeftOutOrUnreadable() {
		Instance app = start();
		ReportStore board = app.bean(Inspector.class).reports();
		LockAdmin admin = app.bean(LockAdmin.class);
		board.post(ReportStore.Topic.LOCKS, "later", "novelty 1\n", PATIENCE).join();
		assertThat(admin.fleet().truncated()).isFalse();
		board.post(ReportStore.Topic.LOCKS, "later", "hold %\n", PATIENCE).join();
		assertThat(admin.fleet().truncated()).isTrue();
		board.post(ReportStore.Topic.LOCKS, "later", "", Duration.ZERO).join();
		IntStream.range(0, 30)
			.forEach((it) -> board.post(ReportStore.Topic.LOCKS, "a" + it, "x".repeat(100_000), PATIENCE).join());
		assertThat(board.read(ReportStore.Topic.LOCKS).join().stream().mapToInt((it) -> it.text().length()).sum())
			.isBetween(ReportStore.MOST_BYTES / 2, ReportStore.MOST_BYTES);
		assertThat(admin.fleet().truncated()).isTrue();
	}

	@Test
	@Slow
	void shortLocksWriteNothingAndALongOneNeedsOnlyTheSmallestAcl() {
		String acl = Docs.page("redis.md")
			.lines()
			.filter((line) -> line.startsWith("ACL SETUSER"))
			.findFirst()
			.orElseThrow();
		this.redis.call((it) -> it.aclSetUser("locks", acl.substring("ACL SETUSER locks ".length()).split(" ")));
		Instance app = start(List.of("spring.data.redis.username=locks", "spring.data.redis.password=secret"));
		long longest = 0;
		for (int i = 0; i < 110; i++) {
			long start = System.nanoTime();
			app.locks().executeWithoutResult("short", (lease) -> LockSupport.parkNanos(20_000_000));
			longest = Math.max(longest, System.nanoTime() - start);
		}
		// A pause of the machine makes a short lock a long one.
		assumingThat(longest < TimeUnit.SECONDS.toNanos(1), () -> assertThat(this.redis.calls("hset")).isZero());
		try (Lease ignored = app.locks().acquire("long")) {
			eventually().until(() -> storedReports().toString().contains("hold long "));
			assertThat(this.redis.keysWithReports("lock:~r*")).hasSize(2)
				.allMatch((key) -> key.matches("lock:~r\\{\\w+}locks(:authors)?")
						&& this.redis.call((it) -> it.pttl(key)) != -1);
			assertThat(app.bean(LockAdmin.class).fleet().holds()).hasSize(1);
		}
		eventually().until(() -> this.redis.keysWithReports("*").isEmpty());
	}

	@Test
	void keyOfManyShortWaitsIsHotAndStaysSoAfterTheyEnd() throws Exception {
		Instance app = start();
		LockAdmin admin = start().bean(LockAdmin.class);
		LockRequest hot = LockRequest.of("1").name("hot").waitTime(PATIENCE);
		this.rig.inParallel(8, (number) -> {
			for (int i = 0; i < 10; i++) {
				app.locks().executeWithoutResult(hot, (lease) -> LockSupport.parkNanos(5_000_000));
				app.locks().acquire("own" + number).close();
			}
			app.locks().executeWithoutResult(hot, (lease) -> LockSupport.parkNanos(50_000_000));
		});
		eventually().untilAsserted(() -> assertThat(admin.fleet().hotKeys()).singleElement()
			.matches((it) -> it.key().equals("hot:1") && it.lock().equals("hot") && it.waits() > 8));
		assertThat(app.bean(LockAdmin.class).fleet().hotKeys()).hasSize(1);
	}

	@Test
	void endpointHintsAtPatternsAndPrefixesAndRefusesWhatItDoesNotKnow() {
		Instance app = start();
		LocksEndpoint endpoint = new LocksEndpoint(app.bean(LockAdmin.class), new Prefixes("lock:", Map.of()));
		try (Lease ignored = app.locks().acquire(LockRequest.of(List.of("slow:7", "really*")))) {
			assertThat(endpoint.lock("slow:*")).asString().contains("not as a pattern", "?scope=fleet&prefix=slow%3A");
			assertThat(endpoint.lock("lock:slow:*")).asString().contains("prefix=slow%3A");
			assertThat(endpoint.lock("lock:slow:7")).asString().contains("key-prefix. Try 'slow:7'");
			assertThat(endpoint.locks(null, "fleet", null, "slow*")).asString().contains("not as a pattern");
			assertThat(List.of(endpoint.lock("really*"), endpoint.lock("free")))
				.hasOnlyElementsOfType(LockAdmin.State.class);
			assertThat(((FleetView) endpoint.locks(null, " Fleet", "", "slow")).holds()).hasSize(1);
		}
		assertThatExceptionOfType(InvalidEndpointRequestException.class)
			.isThrownBy(() -> endpoint.locks(null, "all", null, null))
			.withMessageContaining("scope=fleet");
		this.redis.kill();
		assertThat(((WebEndpointResponse<?>) endpoint.locks(null, "fleet", null, null)).getStatus()).isEqualTo(503);
	}

	@Test
	void leaderAndStandbyAreMarkedAndLookNeitherStuckNorHot() throws Exception {
		Instance first = start(SimpleMeterRegistry.class);
		Instance second = start(SimpleMeterRegistry.class);
		Function<Instance, List<Double>> gauges = (app) -> Stream.of("leader", "holders", "waiters", "hold.longest")
			.map((name) -> app.bean(MeterRegistry.class)
				.get("distlock." + name)
				.gauges()
				.stream()
				.mapToDouble(Gauge::value)
				.sum())
			.toList();
		Electorate votes = new Electorate();
		try (LeaderElection.Candidacy leader = votes.stand("one", first)) {
			votes.next();
			try (LeaderElection.Candidacy standby = votes.stand("two", second)) {
				FleetView view = eventually().until(first.bean(LockAdmin.class)::fleet, (it) -> !it.waits().isEmpty());
				assertThat(List.of(view.holds().get(0), view.waits().get(0))).allMatch(FleetView.Entry::leader);
				assertThat(view.hotKeys()).isEmpty();
				assertThat(gauges.apply(first)).containsExactly(1.0, 1.0, 0.0, 0.0);
				assertThat(gauges.apply(second)).containsExactly(0.0, 0.0, 0.0, 0.0);
				assertThat(standby.term()).isEmpty();
				assertThat(leader.term()).isPresent();
			}
		}
	}

	private List<String> storedReports() {
		return this.redis.keysWithReports("lock:~r*locks")
			.stream()
			.flatMap((key) -> this.redis.call((it) -> it.hvals(key)).stream())
			.toList();
	}

}
