package dev.distlock.internal.store;

import java.time.Duration;
import java.util.List;

import org.jspecify.annotations.Nullable;

/**
 * What a store has for one key.
 *
 * @param queue the hold ids of the waiting instances, next first
 */
public record Snapshot(List<Entry> holders, List<HoldId> queue) {

	/**
	 * One hold.
	 *
	 * @param id null for another library's hold
	 * @param remaining null if it never expires
	 */
	public record Entry(@Nullable HoldId id, @Nullable Duration remaining) {

	}

}
