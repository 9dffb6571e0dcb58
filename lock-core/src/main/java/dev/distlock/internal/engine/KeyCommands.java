package dev.distlock.internal.engine;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.Future;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

import dev.distlock.internal.store.AcquireResult;
import dev.distlock.internal.store.StoreException;
import org.jspecify.annotations.Nullable;

/**
 * Does the I/O and keeps the timer for one key's {@code AcquireMachine}. Each method is
 * called during an event, and each answer comes back as a new event.
 */
final class KeyCommands {

	private final EngineContext context;

	private final KeyMonitor monitor;

	private @Nullable Future<?> timer;

	KeyCommands(EngineContext context, KeyMonitor monitor) {
		this.context = context;
		this.monitor = monitor;
	}

	/** A failure comes with the {@link Outages#age} of the key's server. */
	void acquire(AcquireCommand command, Consumer<AcquireResult> answered, BiConsumer<StoreException, Long> failed) {
		String key = command.sentId().key();
		Outages outages = this.context.outages();
		this.monitor.later(() -> this.context.store()
			.acquire(command.sentId(), command.policy().lease(), command.options())
			.whenComplete((result, failure) -> {
				if (failure == null) {
					outages.answered(key);
					this.monitor.handle(() -> answered.accept(result));
				}
				else {
					outages.suspect(key, command.sentAt());
					long outageAge = outages.age(key);
					this.monitor.handle(() -> failed.accept(StoreException.from(failure), outageAge));
				}
			}));
	}

	void sayReady(SentId sent, Duration lease) {
		this.monitor.later(() -> this.context.store().ready(sent, lease));
	}

	/** These ids must never be used again. A shutdown waits for their release. */
	void release(List<SentId> ids) {
		if (!ids.isEmpty()) {
			Runnable ended = this.context.drain().delay();
			this.monitor.later(() -> this.context.cleaner().abandon(ids).whenComplete((done, failure) -> ended.run()));
		}
	}

	void pollIn(long delay, Runnable event) {
		this.timer = this.context.timer().schedule(delay, () -> this.monitor.handle(event));
	}

	/** As {@link #pollIn}, but the event also waits for the retry budget. */
	void retryIn(long delay, Runnable event) {
		this.timer = this.context.budget()
			.schedule(RetryBudget.Purpose.WAITER, delay, () -> this.monitor.handle(event));
	}

	void retrySucceeded() {
		this.monitor.later(this.context.budget()::answered);
	}

	void stopTimer() {
		if (this.timer != null) {
			this.timer.cancel(false);
			this.timer = null;
		}
	}

}
