package dev.distlock.internal.store.memory;

import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

import dev.distlock.internal.store.Mode;
import dev.distlock.internal.store.Snapshot;
import dev.distlock.internal.store.Token;
import org.jspecify.annotations.Nullable;

/** One key's holders and queue. Not thread-safe. */
final class Room {

	/** Each with its expiry, by {@link System#nanoTime()}. */
	private final Map<Token, Long> holders = new LinkedHashMap<>();

	/** By instance id, in order of arrival. */
	private final Map<String, Token> queue = new LinkedHashMap<>();

	void expire() {
		this.holders.values().removeIf((expiry) -> expiry - System.nanoTime() <= 0);
	}

	boolean holds(Token token) {
		return this.holders.containsKey(token);
	}

	/** Lets the token in if it is in already, or is next and fits. */
	boolean enter(Token token, Duration lease, boolean stay) {
		if (!holds(token)) {
			this.queue.put(token.instanceId(), token);
			boolean admitted = this.queue.values().iterator().next().equals(token) && fits(token);
			if (admitted || !stay) {
				this.queue.remove(token.instanceId());
			}
			if (!admitted) {
				return false;
			}
		}
		this.holders.merge(token, System.nanoTime() + lease.toNanos(), (old, asked) -> (asked - old > 0) ? asked : old);
		return true;
	}

	private boolean fits(Token token) {
		List<Mode> modes = Stream.concat(this.holders.keySet().stream(), Stream.of(token)).map(Token::mode).toList();
		long count = modes.contains(Mode.READER_GROUP) ? Long.MAX_VALUE : modes.size();
		return modes.stream().allMatch((mode) -> count <= mode.capacity());
	}

	boolean leave(Token token, Duration keep) {
		this.queue.remove(token.instanceId(), token);
		boolean held = this.holders.remove(token) != null;
		if (held && !keep.isZero()) {
			this.holders.put(token.kept(), System.nanoTime() + keep.toNanos());
		}
		return held;
	}

	Set<Token> tokens() {
		return Set.copyOf(this.holders.keySet());
	}

	@Nullable String holderName() {
		return this.holders.keySet().stream().findFirst().map(Token::instanceName).orElse(null);
	}

	Snapshot snapshot() {
		return new Snapshot(this.holders.entrySet()
			.stream()
			.map((it) -> new Snapshot.Entry(it.getKey(), Duration.ofNanos(it.getValue() - System.nanoTime())))
			.toList(), List.copyOf(this.queue.values()));
	}

	boolean isEmpty() {
		return this.holders.isEmpty() && this.queue.isEmpty();
	}

}
