package dev.distlock.sample.demo;

import java.util.List;
import java.util.Map;
import java.util.Objects;

import org.springframework.data.domain.Range;
import org.springframework.data.redis.connection.RedisStreamCommands.XAddOptions;
import org.springframework.data.redis.connection.stream.MapRecord;
import org.springframework.data.redis.core.StreamOperations;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.stereotype.Component;

/** Every instance's latest events, in a Redis stream so that one clock orders them. */
@Component
class Timeline {

	private static final String KEY = "sample:timeline";

	private static final int MAX_EVENTS = 100;

	private final StreamOperations<String, String, String> stream;

	private final Instances instances;

	Timeline(StringRedisTemplate redis, Instances instances) {
		this.stream = redis.opsForStream();
		this.instances = instances;
	}

	void add(Call call, State state, String text) {
		this.stream.add(KEY, Map.of("run", call.run(), "key", call.key(), "caller", call.caller(), "instance",
				this.instances.name(), "state", state.name(), "text", text), XAddOptions.maxlen(MAX_EVENTS));
	}

	/** Returns the events, oldest first. */
	List<Event> events() {
		return Objects.requireNonNull(this.stream.range(KEY, Range.unbounded())).stream().map(Event::of).toList();
	}

	/** What a caller is doing from an event on. */
	enum State {

		WAITING, HOLDING, UNLOCKED, DONE, REFUSED

	}

	record Event(long millis, String run, String key, String caller, String instance, String state, String text) {

		static Event of(MapRecord<String, String, String> entry) {
			Map<String, String> fields = entry.getValue();
			return new Event(Objects.requireNonNull(entry.getId().getTimestamp()), fields.getOrDefault("run", ""),
					fields.getOrDefault("key", ""), fields.getOrDefault("caller", ""),
					fields.getOrDefault("instance", ""), fields.getOrDefault("state", ""),
					fields.getOrDefault("text", ""));
		}

	}

}
