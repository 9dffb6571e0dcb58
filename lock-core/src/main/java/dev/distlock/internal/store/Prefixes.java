package dev.distlock.internal.store;

import java.util.HashMap;
import java.util.Map;
import java.util.function.BiConsumer;

import dev.distlock.internal.support.LogText;

/**
 * The prefix that the store writes before each key. An adapter may have a prefix of its
 * own. Inside the library, its keys then begin with the adapter's namespace, such as
 * {@code ~shedlock:}.
 *
 * @param byNamespace the prefix of each adapter that does not use the main one
 */
public record Prefixes(String main, Map<String, String> byNamespace) {

	/** Whether the key is stored under an adapter's own prefix. */
	public boolean hasOwnPrefix(String key) {
		return !namespaceOf(key).isEmpty();
	}

	/** Returns the key of an adapter's lock. */
	public String keyOf(String namespace, String name) {
		// The store would double the ~, and so miss the key that the other library uses.
		if (name.startsWith("~")) {
			throw new IllegalArgumentException(
					"Lock " + LogText.of(name) + " begins with ~, which is reserved. Rename it");
		}
		return this.byNamespace.containsKey(namespace) ? namespace + name : name;
	}

	public String prefixOf(String key) {
		return this.byNamespace.getOrDefault(namespaceOf(key), this.main);
	}

	/** Returns the key without its namespace, which is what follows the stored prefix. */
	public String restOf(String key) {
		return key.substring(namespaceOf(key).length());
	}

	/**
	 * The reverse of {@link #prefixOf} and {@link #restOf}: passes on the namespace and
	 * the rest of a stored name. There are several if one prefix begins with another.
	 */
	public void forEachSplitOf(String stored, BiConsumer<String, String> action) {
		BiConsumer<String, String> split = (namespace, prefix) -> {
			if (stored.startsWith(prefix)) {
				action.accept(namespace, stored.substring(prefix.length()));
			}
		};
		split.accept("", this.main);
		this.byNamespace.forEach(split);
	}

	/** Returns each prefix by its namespace, which is empty for the main prefix. */
	public Map<String, String> all() {
		Map<String, String> all = new HashMap<>(this.byNamespace);
		all.put("", this.main);
		return all;
	}

	private String namespaceOf(String key) {
		String namespace = key.startsWith("~") ? key.substring(0, key.indexOf(':') + 1) : "";
		return this.byNamespace.containsKey(namespace) ? namespace : "";
	}

}
