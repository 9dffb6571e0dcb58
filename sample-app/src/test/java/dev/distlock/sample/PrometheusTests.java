package dev.distlock.sample;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Properties;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

import dev.distlock.LeaderElection;
import dev.distlock.LockRequest;
import dev.distlock.LockTemplate;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

import org.springframework.beans.factory.config.YamlPropertiesFactoryBean;
import org.springframework.core.env.Environment;
import org.springframework.core.io.ByteArrayResource;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

/** The manual's rules and dashboard, on a Prometheus that scrapes two instances. */
@Tag("slow")
class PrometheusTests {

	private static final Path DOCS = Path.of("..", "docs");

	private static final Path RULES = DOCS.resolve("prometheus-rules.yml");

	private static final Path RULE_TESTS = Path.of("src/test/resources/prometheus-rules-test.yml");

	private static final Path PAGE = DOCS.resolve("operations.md");

	@TempDir
	private static Path directory;

	@AutoClose
	private static Prometheus prometheus;

	@AutoClose
	private static SingleInstance first;

	@AutoClose
	private static SingleInstance second;

	@AutoClose
	private static LocalRedis redis;

	@BeforeAll
	static void start() throws IOException {
		redis = LocalRedis.start();
		first = SingleInstance.start(redis);
		second = SingleInstance.start(redis);
		for (SingleInstance instance : List.of(first, second)) {
			instance.context().getBean(LeaderElection.class).stand("outbox", new IdleLeader());
		}
		Files.copy(RULES, directory.resolve(RULES.getFileName()));
		String settings = settingsAtopTheRules().replace("15s", "1s")
			.replace("shop-1:8080", first.url().replace("http://", ""))
			.replace("shop-2:8080", second.url().replace("http://", ""));
		prometheus = new Prometheus(Files.writeString(directory.resolve("prometheus.yml"), settings));
		prometheus.awaitReady();
	}

	@Test
	void everyRuleFiresAndStaysQuietWhenItShould() throws Exception {
		Path log = directory.resolve("promtool.log");
		Process promtool = Prometheus.start(log, "promtool", "test", "rules", RULE_TESTS.toString());
		try {
			assertThat(promtool.waitFor(60, TimeUnit.SECONDS)).isTrue();
			assertThat(promtool.exitValue()).as(Files.readString(log)).isZero();
		}
		finally {
			promtool.destroyForcibly();
		}
	}

	@Test
	void everyAlertHasATestAndARowInTheManual() throws IOException {
		assertThat(find(RULES, "- alert: (\\w+)")).isNotEmpty()
			.hasSameElementsAs(find(RULE_TESTS, "alertname=\"(\\w+)"))
			.hasSameElementsAs(find(PAGE, "`(Distlock\\w+)`(?=.*\\|)"));
	}

	@Test
	void everyMetricInTheRulesExists() throws IOException {
		List<String> metrics = find(RULES, "([\\w:]*distlock_[\\w:]+)");
		assertThat(metrics).isNotEmpty();
		underTraffic(() -> {
			for (String metric : metrics) {
				assertThat(prometheus.query(metric)).as(metric).isNotEmpty();
			}
		});
	}

	@Test
	void everyPanelHasNumbers() throws IOException {
		List<String> queries = dashboard().findValuesAsString("expr");
		assertThat(queries).isNotEmpty();
		underTraffic(() -> {
			for (String query : queries) {
				assertThat(prometheus.query(withVariables(query))).as(query)
					.isNotEmpty()
					.allSatisfy((series) -> assertThat(series.at("/value/1").asString()).isNotIn("NaN", "+Inf"));
			}
		});
	}

	@Test
	void variablesOfferTheJobAndItsLocks() throws IOException {
		JsonNode variables = dashboard().at("/templating/list");
		underTraffic(() -> {
			assertThat(choices(variables.get(1))).containsExactly("shop");
			assertThat(choices(variables.get(2))).contains("order", "outbox");
		});
	}

	@Test
	void healthyLeaderAndItsStandbyRaiseNoAlert() {
		underTraffic(() -> {
			assertThat(prometheus.query("distlock_leader{lock='outbox'}"))
				.map((series) -> series.at("/value/1").asString())
				.containsExactlyInAnyOrder("0", "1");
			assertThat(prometheus.query("count_over_time(distlock_leader[1m]) >= 3")).hasSize(2);
			assertThat(prometheus.query("{__name__=~'distlock_(hold_longest_seconds|waiters)', lock='outbox'}"))
				.map((series) -> series.at("/value/1").asString())
				.containsOnly("0");
			JsonNode rules = prometheus.get("rules");
			assertThat(rules.findValuesAsString("health")).containsOnly("ok");
			assertThat(rules.findValuesAsString("state")).containsOnly("inactive");
		});
	}

	@Test
	void histogramHasAsManyBucketsAsTheManualSays() throws IOException {
		int buckets = Integer.parseInt(find(PAGE, "Each has (\\d+) buckets").get(0));
		underTraffic(
				() -> assertThat(prometheus.query("count by (le) (distlock_hold_seconds_bucket)")).hasSize(buckets));
	}

	@Test
	void sampleRunsWithTheManualsSettings() throws IOException {
		YamlPropertiesFactoryBean parser = new YamlPropertiesFactoryBean();
		parser.setResources(new ByteArrayResource(
				String.join("", find(PAGE, "(?s)```ya?ml\n(.*?)```")).getBytes(StandardCharsets.UTF_8)));
		Properties settings = parser.getObject();
		Environment sample = first.context().getEnvironment();
		assertThat(settings).isNotEmpty()
			.allSatisfy((name, value) -> assertThat(sample.getRequiredProperty(name.toString(), String[].class))
				.contains(value.toString().split(",", -1)));
	}

	/**
	 * Keeps taking a lock until the check passes, since a rate needs a counter to rise.
	 */
	private static void underTraffic(ThrowingRunnable check) {
		await().atMost(Duration.ofSeconds(40)).pollInterval(Duration.ofMillis(250)).untilAsserted(() -> {
			first.context().getBean(LockTemplate.class).acquire(LockRequest.of("42").name("order")).close();
			check.run();
		});
	}

	private static List<String> choices(JsonNode variable) throws IOException {
		Matcher query = Pattern.compile("label_values\\((.+), (\\w+)\\)").matcher(variable.path("query").asString());
		assertThat(query.matches()).as(variable.toString()).isTrue();
		return prometheus.query(withVariables(query.group(1)))
			.findValuesAsString(query.group(2))
			.stream()
			.distinct()
			.toList();
	}

	private static String withVariables(String query) {
		return query.replace("$job", "shop").replace("$lock", ".*").replace("$__rate_interval", "1m");
	}

	private static JsonNode dashboard() throws IOException {
		return JsonMapper.shared().readTree(Files.readString(DOCS.resolve("grafana-dashboard.json")));
	}

	/** Returns the example that is indented in the rule file's first comment. */
	private static String settingsAtopTheRules() throws IOException {
		return String.join("\n", find(RULES, "(?m)^#   (.*)$"));
	}

	private static List<String> find(Path file, String regex) throws IOException {
		return Pattern.compile(regex)
			.matcher(Files.readString(file))
			.results()
			.map((match) -> match.group(1))
			.distinct()
			.toList();
	}

	private static final class IdleLeader implements LeaderElection.Listener {

		@Override
		public void elected(LeaderElection.Term term) {
		}

		@Override
		public void deposed() {
		}

	}

}
