package dev.distlock.internal.store.redis;

import java.util.List;
import java.util.UUID;
import java.util.function.Consumer;

import dev.distlock.internal.store.Prefixes;
import dev.distlock.internal.store.redis.transport.ClusterDriver;

import org.springframework.data.redis.connection.ClusterSlotHashUtil;

/**
 * The names of keys and channels, which are part of the stored format. A lock's companion
 * keys follow the prefix with one {@code ~}, and lie in the lock's own Cluster slot.
 */
final class KeyLayout {

	/** For each slot, the smallest positive number whose base-36 form hashes to it. */
	private static final int[] TAGS = tags();

	private final Prefixes prefixes;

	KeyLayout(Prefixes prefixes) {
		this.prefixes = prefixes;
	}

	/**
	 * Returns the name in Redis. A leading {@code ~} is doubled, to miss the companions.
	 */
	String lock(String key) {
		String rest = this.prefixes.restOf(key);
		return this.prefixes.prefixOf(key) + (rest.startsWith("~") ? "~" : "") + rest;
	}

	/**
	 * The reverse of {@link #lock}. A name has several keys if one prefix begins with
	 * another.
	 */
	void forEachKeyOf(String lock, Consumer<String> action) {
		this.prefixes.forEachSplitOf(lock,
				(namespace, rest) -> action.accept(namespace + (rest.startsWith("~") ? rest.substring(1) : rest)));
	}

	boolean hasMainPrefix(String key) {
		return !this.prefixes.hasOwnPrefix(key);
	}

	String queue(String key) {
		return companion("~q", key) + this.prefixes.restOf(key);
	}

	List<String> lockAndQueue(String key) {
		return List.of(lock(key), queue(key));
	}

	/** Returns the lock, its queue, and the key that says who is ready for it. */
	List<String> turnKeys(String key) {
		String lock = lock(key);
		String prefix = this.prefixes.prefixOf(key);
		String tail = tag(lock) + this.prefixes.restOf(key);
		return List.of(lock, prefix + "~q" + tail, prefix + "~n" + tail);
	}

	/** Returns the key of the last fencing token, which all locks of a slot share. */
	String counter(String key) {
		return companion("~f", key);
	}

	/** Returns a key that never exists, on the same server as the lock. */
	String probe(String key) {
		return companion("~p", key);
	}

	/** Returns a new name, which may lie on any server. */
	String trial() {
		return this.prefixes.main() + "~t" + UUID.randomUUID();
	}

	/** Returns the keys of a topic's reports and of their authors, in one slot. */
	List<String> reportKeys(String topic) {
		String reports = companion("~r", "") + topic;
		return List.of(reports, reports + ":authors");
	}

	String channelPrefix() {
		return this.prefixes.main() + "~wake:";
	}

	private String companion(String kind, String key) {
		return this.prefixes.prefixOf(key) + kind + tag(lock(key));
	}

	private static String tag(String lock) {
		return '{' + Integer.toString(TAGS[ClusterDriver.slot(lock)], 36) + '}';
	}

	private static int[] tags() {
		int[] tags = new int[ClusterSlotHashUtil.SLOT_COUNT];
		int missing = tags.length;
		for (int number = 1; missing > 0; number++) {
			int slot = ClusterDriver.slot(Integer.toString(number, 36));
			if (tags[slot] == 0) {
				tags[slot] = number;
				missing--;
			}
		}
		return tags;
	}

}
