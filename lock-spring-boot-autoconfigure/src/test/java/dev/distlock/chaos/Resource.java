package dev.distlock.chaos;

import java.util.List;
import java.util.OptionalLong;

import dev.distlock.support.Rig;
import redis.clients.jedis.Jedis;

/**
 * Counters on a server that no fault touches. A read or a write is refused once a higher
 * fencing token has been seen. For one thread.
 */
final class Resource implements AutoCloseable {

	private static final String FENCE = """
			if tonumber(ARGV[1]) < tonumber(redis.call('HGET', KEYS[1], 'token') or 0) then
			  return false
			end
			redis.call('HSET', KEYS[1], 'token', ARGV[1])
			""";

	private static final String READ = FENCE + "return redis.call('HINCRBY', KEYS[1], 'value', 0)";

	/** Writes are counted here, since a killed writer never learns of its last one. */
	private static final String WRITE = FENCE + """
			redis.call('HSET', KEYS[1], 'value', ARGV[2])
			return redis.call('HINCRBY', KEYS[1], 'writes', 1)
			""";

	private final Jedis redis;

	Resource(int port) {
		this.redis = new Jedis("127.0.0.1", port, (int) Rig.PATIENCE.toMillis());
	}

	OptionalLong read(String key, long token) {
		Object value = this.redis.eval(READ, List.of(key), List.of(Long.toString(token)));
		return (value != null) ? OptionalLong.of((Long) value) : OptionalLong.empty();
	}

	boolean write(String key, long token, long value) {
		return this.redis.eval(WRITE, List.of(key), List.of(Long.toString(token), Long.toString(value))) != null;
	}

	Tally tally(String key) {
		return new Tally(this.redis.hincrBy(key, "value", 0), this.redis.hincrBy(key, "writes", 0));
	}

	@Override
	public void close() {
		this.redis.close();
	}

	/** Every write adds one, so the two differ only if an update was lost. */
	record Tally(long value, long writes) {
	}

}
