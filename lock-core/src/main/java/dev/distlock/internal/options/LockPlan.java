package dev.distlock.internal.options;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * A checked request.
 *
 * @param keys distinct and sorted, each as it follows the prefix
 * @param options of the lease as a whole
 * @param byKey each key's own options, if the keys come from several annotations
 */
public record LockPlan(List<String> keys, LockOptions options, Map<String, LockOptions> byKey) {

	public LockPlan(List<String> keys, LockOptions options) {
		this(keys, options, Map.of());
	}

	/** Takes all their keys in one sorted order, so that no two callers can deadlock. */
	public static LockPlan of(List<LockPlan> plans) {
		if (plans.size() == 1) {
			return plans.get(0);
		}
		Map<String, LockOptions> byKey = new TreeMap<>();
		plans.forEach((plan) -> plan.keys.forEach((key) -> byKey.merge(key, plan.options, LockOptions::and)));
		KeySet.checkCount(byKey.size());
		return new LockPlan(List.copyOf(byKey.keySet()),
				plans.stream().map(LockPlan::options).reduce(LockOptions::and).orElseThrow(), byKey);
	}

	public LockOptions optionsOf(String key) {
		return this.byKey.getOrDefault(key, this.options);
	}

}
