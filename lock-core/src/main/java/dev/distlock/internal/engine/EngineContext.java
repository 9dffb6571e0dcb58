package dev.distlock.internal.engine;

import java.time.Duration;

import dev.distlock.internal.store.LockExecutor;
import dev.distlock.internal.store.Mode;
import dev.distlock.internal.store.StoreException;
import dev.distlock.internal.support.RateLimitedLog;
import dev.distlock.internal.support.Timer;

/** What all keys of one engine share. */
record EngineContext(SafeStore store, Timer timer, EngineSettings settings, RateLimitedLog log, HoldIds ids,
		RetryBudget budget, Retrier retrier, Cleaner cleaner, Swaps swaps, Outages outages, Drain drain,
		HotKeys hotKeys, Crowd crowd) {

	static EngineContext of(LockExecutor executor, Timer timer, EngineSettings settings) {
		SafeStore store = new SafeStore(executor);
		RateLimitedLog log = new RateLimitedLog(timer);
		RetryBudget budget = new RetryBudget(timer);
		Retrier retrier = new Retrier(timer);
		return new EngineContext(store, timer, settings, log, new HoldIds(settings.instanceName()), budget, retrier,
				new Cleaner(store, timer, budget), new Swaps(store, timer, budget, retrier, settings.commandTimeout()),
				new Outages(store, timer, log), new Drain(), new HotKeys(timer.now()), new Crowd());
	}

	long now() {
		return this.timer.now();
	}

	long commandTimeout() {
		return this.settings.commandTimeout().toNanos();
	}

	/** Returns a new id for a command that is about to be sent. */
	SentId newId(String key, Mode mode, Duration lease) {
		return new SentId(key, this.ids.next(mode), lease, now());
	}

	StoreException noAnswer() {
		return StoreException.noAnswerFrom(this.store.capabilities());
	}

}
