package dev.distlock.internal.engine;

import dev.distlock.internal.store.LockExecutor;
import dev.distlock.internal.store.StoreException;
import dev.distlock.internal.support.Alerts;
import dev.distlock.internal.support.Timer;

/** What the parts of one engine share. */
record Services(LockExecutor store, Timer timer, EngineSettings settings, Alerts alerts, Retries retries,
		Cleaner cleaner) {

	static Services of(LockExecutor store, Timer timer, EngineSettings settings) {
		Retries retries = new Retries(timer);
		return new Services(store, timer, settings, new Alerts(timer), retries, new Cleaner(store, timer, retries));
	}

	long now() {
		return this.timer.now();
	}

	StoreException noAnswer() {
		return StoreException.noAnswerFrom(this.store.capabilities());
	}

}
