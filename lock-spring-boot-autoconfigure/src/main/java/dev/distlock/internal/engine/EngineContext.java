package dev.distlock.internal.engine;

import dev.distlock.internal.store.LockExecutor;
import dev.distlock.internal.store.StoreException;
import dev.distlock.internal.support.RateLimitedLog;
import dev.distlock.internal.support.Timer;

/** What the parts of one engine share. */
record EngineContext(LockExecutor store, Timer timer, EngineSettings settings, RateLimitedLog log, RetryBudget retries,
		Cleaner cleaner, Outages outages, HotKeys hotKeys) {

	static EngineContext of(LockExecutor store, Timer timer, EngineSettings settings) {
		RetryBudget retries = new RetryBudget(timer);
		RateLimitedLog alerts = new RateLimitedLog(timer);
		return new EngineContext(store, timer, settings, alerts, retries, new Cleaner(store, timer, retries),
				new Outages(store, timer, alerts), new HotKeys(timer.now()));
	}

	long now() {
		return this.timer.now();
	}

	StoreException noAnswer() {
		return StoreException.noAnswerFrom(this.store.capabilities());
	}

}
