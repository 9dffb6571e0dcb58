package dev.distlock;

import org.jspecify.annotations.Nullable;

/**
 * An optional bean that decides the text after {@code key-prefix}, to keep tenants apart
 * or to match the keys of an older lock. It runs on the caller's thread, for the
 * annotation and the templates alike, and all instances must use the same rule.
 */
@FunctionalInterface
public interface LockKeyResolver {

	/** The rule without such a bean: {@code name:key}, or the key alone. */
	LockKeyResolver DEFAULT = (name, key) -> (name != null) ? name + ':' + key : key;

	/**
	 * Maps one key.
	 * @param name the lock's name; null if it has none, or if the name is the key
	 * @param key the key as the caller gave it
	 * @return text that is not blank
	 */
	String resolve(@Nullable String name, String key);

}
