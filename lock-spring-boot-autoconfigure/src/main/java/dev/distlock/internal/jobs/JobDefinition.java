package dev.distlock.internal.jobs;

import java.lang.reflect.Method;
import java.time.Duration;
import java.util.function.Supplier;

import dev.distlock.internal.options.LockPlan;

/**
 * One {@code @Scheduled} annotation of one bean's locked method.
 *
 * @param name the bean's class and the method's name
 * @param async whether the method goes on in an {@code @Async} executor
 * @param plan evaluates the method's keys
 * @param task Spring's own, which calls the method and observes the call
 */
public record JobDefinition(Object bean, Method method, String name, Schedule schedule, Duration initialDelay,
		boolean catchUp, boolean async, Supplier<LockPlan> plan, Runnable task) {
}
