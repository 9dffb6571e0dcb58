package dev.distlock.sample.demo;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;

import org.springframework.core.io.ClassPathResource;
import org.springframework.data.domain.Range;
import org.springframework.data.redis.connection.RedisStreamCommands.XAddOptions;
import org.springframework.data.redis.connection.stream.MapRecord;
import org.springframework.data.redis.core.StreamOperations;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.data.redis.core.script.RedisScript;
import org.springframework.stereotype.Component;

/** Every instance's latest events, in a Redis stream so that one clock orders them. */
@Component
class Timeline {

	/** On a Cluster, a script's keys must share this prefix. */
	static final String SLOT = "{sample}";

	private static final String KEY = SLOT + ":timeline";

	private static final RedisScript<Void> SHOWN_WRITE = RedisScript.of(new ClassPathResource("shown-write.lua"));

	private static final int MAX_EVENTS = 100;

	private final StringRedisTemplate redis;

	private final StreamOperations<String, String, String> stream;

	private final Instances instances;

	Timeline(StringRedisTemplate redis, Instances instances) {
		this.redis = redis;
		this.stream = redis.opsForStream();
		this.instances = instances;
	}

	void add(Call call, State state, String text) {
		this.stream.add(KEY, fields(call, state, text), XAddOptions.maxlen(MAX_EVENTS));
	}

	/**
	 * Ends a caller with a write. In two steps, racing writes could show out of order.
	 */
	void addWithWrite(Call call, String text, String key, long value, Duration kept) {
		List<Object> arguments = new ArrayList<>(List.of(value, kept.toSeconds(), MAX_EVENTS));
		fields(call, State.DONE, text).forEach((field, content) -> arguments.addAll(List.of(field, content)));
		this.redis.execute(SHOWN_WRITE, List.of(KEY, key), arguments.stream().map(String::valueOf).toArray());
	}

	private Map<String, String> fields(Call call, State state, String text) {
		return Map.of("run", call.run(), "key", call.key(), "caller", call.caller(), "instance", this.instances.name(),
				"state", state.name(), "text", text);
	}

	/** Returns the events, oldest first. */
	List<Event> events() {
		return Objects.requireNonNull(this.stream.range(KEY, Range.unbounded())).stream().map(Event::of).toList();
	}

	/** What a caller is doing from an event on. */
	enum State {

		WAITING, HOLDING, UNLOCKED, DONE, REFUSED, LOST, FAILED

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
