package dev.distlock.internal.store;

import java.util.HashMap;
import java.util.Map;

import dev.distlock.internal.support.LogText;

/**
 * What stands before each key in the store. An adapter's locks have a prefix of their
 * own, and everywhere else their keys begin with that adapter's mark, such as
 * {@code ~shedlock:}.
 *
 * @param byMark the prefix of each adapter that does not use the main one
 */
public record Prefixes(String main, Map<String, String> byMark) {

	public boolean isAdapted(String key) {
		return !markOf(key).isEmpty();
	}

	/** Returns the key of an adapter's lock. */
	public String keyOf(String mark, String name) {
		// The store would double it, and so miss the key that the other library uses.
		if (name.startsWith("~")) {
			throw new IllegalArgumentException(
					"Lock " + LogText.of(name) + " begins with ~, which is reserved. Rename it");
		}
		return this.byMark.containsKey(mark) ? mark + name : name;
	}

	public String prefixOf(String key) {
		return this.byMark.getOrDefault(markOf(key), this.main);
	}

	/** Returns what follows the prefix. */
	public String restOf(String key) {
		return key.substring(markOf(key).length());
	}

	/** Returns the mark and the prefix of each kind of lock. The main one has no mark. */
	public Map<String, String> all() {
		Map<String, String> all = new HashMap<>(this.byMark);
		all.put("", this.main);
		return all;
	}

	private String markOf(String key) {
		String mark = key.startsWith("~") ? key.substring(0, key.indexOf(':') + 1) : "";
		return this.byMark.containsKey(mark) ? mark : "";
	}

}
