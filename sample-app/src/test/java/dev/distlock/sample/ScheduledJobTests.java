package dev.distlock.sample;

import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

import org.springframework.scheduling.config.ScheduledTaskHolder;

import static dev.distlock.sample.Http.json;
import static dev.distlock.sample.Http.send;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

/** The job that both instances schedule. */
@Tag("slow")
class ScheduledJobTests {

	private static final List<String> NAMES = List.of("A", "B");

	@Test
	void eachTickRunsOnceAndTheOtherInstanceTakesOverWhenOneStops() throws IOException {
		try (Launcher sample = Launcher.start("--sample.ports=0,0")) {
			Instant bothStarted = Instant.now();
			JsonNode view = await().atMost(Duration.ofSeconds(90))
				.until(() -> view(sample, 0),
						(seen) -> ticks(seen).stream().filter(bothStarted::isBefore).count() >= 3);
			assertThat(ticks(view)).doesNotHaveDuplicates().allMatch((tick) -> tick.toEpochMilli() % 3000 == 0);

			Instant oldest = Collections.min(ticks(view));
			int last = NAMES.indexOf(view.at("/ticks/0/instance").asString());
			String other = NAMES.get(1 - last);
			sample.bean(last, ScheduledTaskHolder.class).getScheduledTasks().forEach((task) -> task.cancel(false));
			await().atMost(Duration.ofSeconds(90)).untilAsserted(() -> {
				JsonNode later = view(sample, 1 - last);
				assertThat(later.at("/ticks/0/instance").asString()).isEqualTo(other);
				assertThat(later.at("/status/lastRun/instance").asString()).isEqualTo(other);
				assertThat(later.at("/status/lastRun/outcome").asString()).isEqualTo("SUCCEEDED");
				assertThat(ticks(later)).hasSize(6).doesNotHaveDuplicates().doesNotContain(oldest);
			});
		}
	}

	private static JsonNode view(Launcher sample, int instance) {
		return json(send("GET", sample.url(instance) + "/demo/ticks"));
	}

	private static List<Instant> ticks(JsonNode view) {
		return view.path("ticks").findValuesAsString("tick").stream().map(Instant::parse).toList();
	}

}
