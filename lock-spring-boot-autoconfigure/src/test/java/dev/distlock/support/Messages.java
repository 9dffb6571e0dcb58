package dev.distlock.support;

import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;

import dev.distlock.internal.store.LockExecutor;

/** Collects what a store tells the engine. */
public final class Messages implements LockExecutor.Listener {

	public final Set<String> woken = ConcurrentHashMap.newKeySet();

	public final AtomicInteger subscriptions = new AtomicInteger();

	@Override
	public void wake(String key) {
		this.woken.add(key);
	}

	@Override
	public void subscribed() {
		this.subscriptions.incrementAndGet();
	}

	@Override
	public void next(String key) {
	}

	@Override
	public void granted(String key, String holdId, Duration lease) {
	}

	@Override
	public void moved() {
	}

}
