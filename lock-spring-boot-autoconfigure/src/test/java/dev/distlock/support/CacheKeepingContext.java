package dev.distlock.support;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.core.io.Resource;

/**
 * Keeps what Spring has learnt about classes for the next context. Spring forgets it
 * after each start, and the tests start hundreds.
 */
final class CacheKeepingContext extends AnnotationConfigApplicationContext {

	private static final Map<Class<?>, Map<Resource, ?>> RESOURCES = new ConcurrentHashMap<>();

	@Override
	@SuppressWarnings("unchecked")
	public <T> Map<Resource, T> getResourceCache(Class<T> valueType) {
		return (Map<Resource, T>) RESOURCES.computeIfAbsent(valueType, (type) -> new ConcurrentHashMap<>());
	}

	@Override
	protected void resetCommonCaches() {
	}

}
