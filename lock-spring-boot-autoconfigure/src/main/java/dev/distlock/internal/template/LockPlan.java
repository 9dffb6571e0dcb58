package dev.distlock.internal.template;

import java.util.List;

/**
 * A checked request.
 *
 * @param keys distinct and sorted, each as it follows the prefix
 */
public record LockPlan(List<String> keys, LockOptions options) {
}
