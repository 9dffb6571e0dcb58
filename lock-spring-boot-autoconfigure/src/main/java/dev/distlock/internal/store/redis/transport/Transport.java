package dev.distlock.internal.store.redis.transport;

import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import java.util.function.Supplier;

import dev.distlock.internal.support.Waits;
import org.jspecify.annotations.Nullable;

/**
 * The way to one Redis, from its first use to {@link #close()}. Futures behave as
 * {@link dev.distlock.internal.store.LockExecutor} says.
 */
public final class Transport {

	private final Reopening<Driver> driver;

	private final Limits limits;

	/**
	 * The supplier may block. It is asked again when the application's client changes.
	 */
	public Transport(Supplier<Driver> driver, Limits limits) {
		this.driver = new Reopening<>(driver, Driver::isCurrent, Driver::close);
		this.limits = limits;
	}

	/**
	 * Sends a command to the key's master.
	 * @param grants whether a reply counts only once the replicas have confirmed it. If
	 * "yes" would, WAIT is sent with the command, and otherwise only after such a reply.
	 * @param mayBlock whether the calling thread may be used to send
	 */
	public CompletableFuture<@Nullable String> send(String key, Command command, Predicate<String> grants,
			boolean mayBlock) {
		return new Exchange(this.limits, key, command, grants).start(this.driver.get(), mayBlock);
	}

	/** Returns null if there is one master, or if none is known for the key. */
	public @Nullable Object masterOf(String key) {
		Driver open = this.driver.ifOpen();
		return (open != null) ? open.masterOf(key) : null;
	}

	/**
	 * Whether the key's master gave its last command no answer, so that others are asked.
	 */
	public boolean isSilent(String key) {
		Driver open = this.driver.ifOpen();
		return open != null && open.isSilent(key);
	}

	public boolean mayBeStarved(String key) {
		Driver open = this.driver.ifOpen();
		return open != null && open.mayBeStarved(key);
	}

	/** Blocks until the subscription breaks or is ended. */
	public void listen(Driver.Subscription subscription) {
		Waits.join(this.driver.get()).nodeFor(subscription.channels().get(0)).listen(subscription);
	}

	public void close() {
		this.driver.close();
	}

}
