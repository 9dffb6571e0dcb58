package dev.distlock.internal.engine;

import dev.distlock.internal.store.LockExecutor;
import dev.distlock.internal.store.StoreException;
import dev.distlock.internal.support.Alerts;
import dev.distlock.internal.support.Timer;

/** What the parts of one engine share. */
record Services(LockExecutor store, Timer timer, EngineSettings settings, Alerts alerts, Retries retries,
		Cleaner cleaner, Outages outages, HotKeys hotKeys) {

	static Services of(LockExecutor store, Timer timer, EngineSettings settings) {
		Retries retries = new Retries(timer);
		Alerts alerts = new Alerts(timer);
		return new Services(store, timer, settings, alerts, retries, new Cleaner(store, timer, retries),
				new Outages(store, timer, alerts), new HotKeys(timer.now()));
	}

	long now() {
		return this.timer.now();
	}

	StoreException noAnswer() {
		return StoreException.noAnswerFrom(this.store.capabilities());
	}

}
