package dev.distlock.internal.options;

import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.function.UnaryOperator;

import dev.distlock.internal.support.LogText;

/** Collects one lock's keys, and refuses a source that has too many before it ends. */
public final class KeySet {

	private static final int MAX_KEYS = 1000;

	private static final int MAX_KEY_BYTES = 1024;

	/** Duplicates do not count as keys, but an endless source must still be stopped. */
	private static final int MAX_ELEMENTS = 1_000_000;

	/** All callers take keys in the same order, so that none can deadlock. */
	private final SortedSet<String> keys = new TreeSet<>();

	private final UnaryOperator<String> resolver;

	private int elements;

	KeySet(UnaryOperator<String> resolver) {
		this.resolver = resolver;
	}

	public KeySet add(String text) {
		this.keys.add(this.resolver.apply(text));
		checkCount(this.keys.size());
		return this;
	}

	/** Counts an element of a collection, whether or not it gives a new key. */
	public void countElement() {
		if (++this.elements >= MAX_ELEMENTS) {
			checkCount(this.elements);
		}
	}

	public List<String> toList() {
		if (this.keys.isEmpty()) {
			throw new IllegalArgumentException("the key is an empty collection");
		}
		return (this.keys.size() == 1) ? List.of(this.keys.first()) : List.copyOf(this.keys);
	}

	static void checkCount(int count) {
		if (count > MAX_KEYS) {
			throw new IllegalArgumentException(
					"One lock can have at most 1,000 keys. Work in batches, or lock a coarser key");
		}
	}

	/**
	 * Returns the key, which is given without its prefix, or throws if it is not valid.
	 */
	public static String checked(String key) {
		if (key == null || key.isBlank()) {
			throw new IllegalArgumentException("A lock's key must not be blank");
		}
		if (key.length() <= MAX_KEY_BYTES && isAscii(key)) {
			return key;
		}
		byte[] bytes = key.getBytes(StandardCharsets.UTF_8);
		if (bytes.length > MAX_KEY_BYTES) {
			throw new IllegalArgumentException("Lock key " + LogText.of(key) + " has " + bytes.length
					+ " bytes, and the limit is 1,024. Use an id or a hash of it");
		}
		// Half a surrogate pair would reach Redis as '?', and so as another key.
		if (!new String(bytes, StandardCharsets.UTF_8).equals(key)) {
			throw new IllegalArgumentException(
					"Lock key " + LogText.of(key) + " is not valid Unicode. Encode binary keys, for example as hex");
		}
		return key;
	}

	private static boolean isAscii(String text) {
		for (int i = 0; i < text.length(); i++) {
			if (text.charAt(i) > 127) {
				return false;
			}
		}
		return true;
	}

}
