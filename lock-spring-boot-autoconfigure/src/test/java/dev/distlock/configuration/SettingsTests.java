package dev.distlock.configuration;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Stream;

import dev.distlock.LockAdmin;
import dev.distlock.LockCallback;
import dev.distlock.LockRedis;
import dev.distlock.LockRequest;
import dev.distlock.LockTemplate;
import dev.distlock.support.Docs;
import dev.distlock.support.Instance;
import dev.distlock.support.RedisServer;
import dev.distlock.support.RedlockNodes;
import dev.distlock.support.Rig;
import org.json.JSONArray;
import org.json.JSONObject;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.env.YamlPropertySourceLoader;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.EnumerablePropertySource;
import org.springframework.core.env.MapPropertySource;
import org.springframework.core.io.ByteArrayResource;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.core.StringRedisTemplate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatException;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

class SettingsTests {

	@AutoClose
	private final Rig rig = new Rig();

	private final RedisServer redis = this.rig.own(new RedisServer());

	@ParameterizedTest
	@ValueSource(strings = { "120s", "PT2M", "pt2m", "2M", "120000" })
	void leaseTimeTakesEveryFormOfADuration(String time) {
		long left = this.rig.start(this.redis, "distributed-lock.lease-time=" + time)
			.locks()
			.execute("key", (lease) -> this.redis.call((it) -> it.ttl("lock:key")));
		assertThat(left).isBetween(80L, 120L);
	}

	@ParameterizedTest
	@CsvSource({ "lease-time=30,write 30s", "lease-time=soon,lease-time", "wait-time=-1s,wait-time must be",
			"command-timeout=0,command-timeout must be", "max-hold-time=1ms,max-hold-time must be",
			"on-lost=shrug,on-lost", "key-prefix=a{,hash tag", "leese-time=5s,leese-time",
			"locks.job.lease-time=1,locks.job: lease-time", "locks.job.wait=1s,locks.job.wait",
			"advice-mode=magic,advice-mode", "locks.job.permits=0,permits must be",
			"locks.job.permits=-1,permits must be", "replicas.acks=all,must be auto", "replicas.acks=-1,must be auto",
			"replicas.timeout=2s,shorter than command-timeout" })
	void badSettingStopsTheStart(String setting, String hint) {
		assertThatException().isThrownBy(() -> this.rig.start(this.redis, "distributed-lock." + setting))
			.withStackTraceContaining(hint);
	}

	@ParameterizedTest(name = "{index}")
	@MethodSource
	void instanceOfAnyNameCanBeInspected(String setting, String name, String shown) {
		Instance app = this.rig.own(new Instance(this.redis.settings(),
				(context) -> context.getEnvironment()
					.getPropertySources()
					.addFirst(new MapPropertySource("name", Map.of(setting, name)))));
		app.locks().executeWithoutResult("key", (lease) -> {
			LockAdmin.Holder holder = app.bean(LockAdmin.class).inspect("key").holders().get(0);
			assertThat(holder.instance()).startsWith(shown);
			assertThat(holder.token()).isEqualTo(this.redis.call((it) -> it.get("lock:key")));
		});
	}

	static Stream<Arguments> instanceOfAnyNameCanBeInspected() {
		String family = "👩\u200d💻";
		return Stream.of(Arguments.of("spring.application.name", "my\nshop\t2\u2028", "my shop 2/"),
				Arguments.of("spring.application.name", "店".repeat(300), "店店"),
				Arguments.of("distributed-lock.instance-name", family, family));
	}

	@Test
	void adapterWhoseLibraryIsAbsentStopsTheStart() {
		assertThatException()
			.isThrownBy(() -> new Instance(
					Rig.with(this.redis.settings(), "distributed-lock.adapters.shedlock.enabled=true"),
					(context) -> context.setClassLoader(new FilteredClassLoader("net.javacrumbs"))))
			.withStackTraceContaining("Add shedlock-spring");
	}

	@Test
	void prefixAndDatabaseDecideWhereTheKeyIs() {
		boolean found = this.rig.start(this.redis, "distributed-lock.key-prefix=", "spring.data.redis.database=3")
			.locks()
			.execute("key", (lease) -> this.redis.call((it) -> it.select(3) != null && it.exists("key")));
		assertThat(found).isTrue();
	}

	@Test
	void callWinsOverItsNameWhichWinsOverTheDefaults() {
		LockTemplate locks = this.rig.start(this.redis, "distributed-lock.locks.big-job.lease-time=1h").locks();
		LockCallback<Long, RuntimeException> minutes = (
				lease) -> this.redis.call((it) -> it.ttl("lock:" + lease.keys().get(0))) / 60;
		LockRequest job = LockRequest.of("1").name("big-job");
		assertThat(Stream.of(job.leaseTime(Duration.ofMinutes(9).plusSeconds(59)), job, job.name("other"))
			.map((request) -> locks.execute(request, minutes)))
			.satisfiesExactly((call) -> assertThat(call).isEqualTo(9), (named) -> assertThat(named).isBetween(59L, 60L),
					(other) -> assertThat(other).isZero());
	}

	@Test
	void redlockRefusesSharedHoldsWithTheReason() {
		RedlockNodes nodes = this.rig.own(new RedlockNodes());
		assertThatIllegalArgumentException()
			.isThrownBy(() -> this.rig.start(nodes).locks().acquire(LockRequest.of("key").shared()))
			.withMessageContaining("majorities");
		assertThatException().isThrownBy(() -> this.rig.start(nodes, "distributed-lock.locks.job.permits=2"))
			.withStackTraceContaining("majorities");
	}

	@Test
	void manualListsTheSettingsAndDefaultsOfTheMetadata() throws Exception {
		JSONArray properties = new JSONObject(
				Files.readString(Path.of("target/classes/META-INF/spring-configuration-metadata.json")))
			.getJSONArray("properties");
		List<String> known = new ArrayList<>();
		for (int i = 0; i < properties.length(); i++) {
			JSONObject property = properties.getJSONObject(i);
			assertThat(property.optString("description")).as(property.toString()).isNotBlank();
			if (property.getString("name").startsWith("distributed-lock.")) {
				known.add(property.getString("name").substring("distributed-lock.".length()) + "="
						+ property.optString("defaultValue"));
			}
		}
		assertThat(Pattern.compile("(?m)^\\| `([a-z.-]+)[^|]*\\| (?:`(.*?)`)?")
			.matcher(Docs.page("settings.md"))
			.results()
			.map((row) -> row.group(1).replaceAll("\\.$", "") + "=" + Objects.toString(row.group(2), "")))
			.containsExactlyInAnyOrderElementsOf(known);
	}

	@Test
	void manualsExampleTakesEffect() throws IOException {
		EnumerablePropertySource<?> example = (EnumerablePropertySource<?>) new YamlPropertySourceLoader()
			.load("example",
					new ByteArrayResource(Docs.blocks("settings.md", "yaml").get(0).getBytes(StandardCharsets.UTF_8)))
			.get(0);
		String[] settings = Stream.of(example.getPropertyNames())
			.map((name) -> name + "=" + example.getProperty(name))
			.toArray(String[]::new);
		this.rig.start(this.redis, settings)
			.locks()
			.executeWithoutResult(LockRequest.of("1").name("export"),
					(lease) -> assertThat(this.redis.<String>call((it) -> it.type("shop:lock:export:1")))
						.isEqualTo("zset"));
	}

	@Test
	void locksCanLiveOnARedisApartFromTheApplications() {
		RedisServer apart = this.rig.own(new RedisServer());
		Instance app = this.rig
			.start(Rig.with(this.redis.settings(), "locks.host=127.0.0.1", "locks.port=" + apart.port()), Apart.class);
		app.locks().executeWithoutResult("key", (lease) -> {
			app.bean(StringRedisTemplate.class).opsForValue().set("cached", "value");
			assertThat(apart.keys("*")).containsExactly("lock:key");
			assertThat(this.redis.keys("*")).containsExactly("cached");
		});
	}

	static class Apart {

		@Bean(defaultCandidate = false)
		@LockRedis
		LettuceConnectionFactory lockRedis(@Value("${locks.host}") String host, @Value("${locks.port}") int port) {
			return new LettuceConnectionFactory(host, port);
		}

	}

}
