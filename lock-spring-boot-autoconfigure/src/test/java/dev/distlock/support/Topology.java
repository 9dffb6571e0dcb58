package dev.distlock.support;

import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executors;
import java.util.function.Function;

import redis.clients.jedis.Jedis;
import redis.clients.jedis.JedisPubSub;
import redis.clients.jedis.exceptions.JedisMovedDataException;

/** Running servers, as an application and as an operator see them. */
public interface Topology extends AutoCloseable {

	/** Returns what an application puts in its properties to use them. */
	List<String> settings();

	List<Jedis> connectToMasters();

	@Override
	void close();

	static List<String> standalone(int port) {
		return List.of("spring.data.redis.host=127.0.0.1", "spring.data.redis.port=" + port);
	}

	/** Runs a command on each master that serves its key. */
	default <T> List<T> onMasters(Function<Jedis, T> command) {
		List<T> replies = new ArrayList<>();
		for (Jedis master : connectToMasters()) {
			try (master) {
				replies.add(command.apply(master));
			}
			catch (JedisMovedDataException elsewhere) {
				// Another master serves the key.
			}
		}
		return replies;
	}

	default <T> T call(Function<Jedis, T> command) {
		return onMasters(command).get(0);
	}

	/**
	 * Leaves out the fleet view's reports and the trial keys, which come and go by the
	 * clock.
	 */
	default Set<String> keys(String pattern) {
		Set<String> keys = keysWithReports(pattern);
		keys.removeIf((key) -> key.contains("~r{") || key.matches(".*~t[-0-9a-f]{36}"));
		return keys;
	}

	default Set<String> keysWithReports(String pattern) {
		Set<String> keys = new TreeSet<>();
		onMasters((redis) -> keys.addAll(redis.keys(pattern)));
		return keys;
	}

	/** Returns the stored entry of each instance in all queues. */
	default List<String> queueEntries() {
		return keys("lock:~q*").stream().flatMap((queue) -> call((redis) -> redis.hvals(queue)).stream()).toList();
	}

	/** Counts the instances in all queues. */
	default long queued() {
		return queueEntries().size();
	}

	/** Waits until that many instances listen for wake-ups. */
	default void awaitListeners(int count) {
		Rig.eventually().until(() -> call((redis) -> redis.pubsubChannels("*:turn")).size() == count);
	}

	/** Collects every message from now on, after its channel and a space. */
	default Queue<String> overhear(Rig rig) {
		Queue<String> messages = new ConcurrentLinkedQueue<>();
		Jedis listener = rig.own(connectToMasters().get(0));
		JedisPubSub subscription = new JedisPubSub() {
			@Override
			public void onPMessage(String pattern, String channel, String message) {
				messages.add(channel + " " + message);
			}
		};
		rig.async(Executors.callable(() -> listener.psubscribe(subscription, "*")));
		Rig.eventually().until(() -> call(Jedis::pubsubNumPat) > 0);
		return messages;
	}

	/** Counts the calls of a command, those from scripts included. */
	default long calls(String command) {
		return sum("commandstats", "cmdstat_" + command + ":calls=");
	}

	/** Counts the replies with that error code. */
	default long errors(String code) {
		return sum("errorstats", "errorstat_" + code + ":count=");
	}

	default long connections() {
		return sum("clients", "connected_clients:");
	}

	/** Counts the connections that a command such as WAIT blocks. */
	default long blocked() {
		return sum("clients", "blocked_clients:");
	}

	private long sum(String section, String label) {
		return onMasters((redis) -> redis.info(section)).stream()
			.flatMap(String::lines)
			.filter((line) -> line.startsWith(label))
			.mapToLong((line) -> Long.parseLong(line.substring(label.length()).split(",", 2)[0]))
			.sum();
	}

}
