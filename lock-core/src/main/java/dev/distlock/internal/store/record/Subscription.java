package dev.distlock.internal.store.record;

import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;

import dev.distlock.internal.support.Threads;
import org.jspecify.annotations.Nullable;

/**
 * Listens for a store's wake-ups, but only while this instance has waiters, since it may
 * take a connection. Waiters poll as well, so a wake-up may be lost.
 */
final class Subscription {

	/** It listens in turns, between which a pool can retire the connection. */
	private static final long TURN = TimeUnit.SECONDS.toNanos(1);

	private final AtomicBoolean wanted = new AtomicBoolean();

	private final AtomicBoolean running = new AtomicBoolean();

	private final Connector connector;

	private final String instanceId;

	private final Consumer<String> woken;

	private volatile @Nullable Thread thread;

	private volatile boolean closed;

	Subscription(Connector connector, String instanceId, Consumer<String> woken) {
		this.connector = connector;
		this.instanceId = instanceId;
		this.woken = woken;
	}

	/** A waiter has been refused, so it listens until the end of the next turn. */
	void keepUp() {
		this.wanted.set(true);
		if (!this.closed && this.connector.canListen() && this.running.compareAndSet(false, true)) {
			Thread started = Threads.named("wake-ups").newThread(this::listenWhileWanted);
			this.thread = started;
			try {
				started.start();
			}
			catch (OutOfMemoryError noThread) {
				// The next refusal tries again.
				this.running.set(false);
			}
		}
	}

	private void listenWhileWanted() {
		try {
			while (!this.closed && this.wanted.getAndSet(false)) {
				long end = System.nanoTime() + TURN;
				this.connector.listen(this.instanceId, this.woken, () -> !this.closed && end - System.nanoTime() > 0);
				if (!this.closed) {
					// A turn that has ended early is not repeated at once.
					LockSupport.parkNanos(end - System.nanoTime());
				}
			}
		}
		finally {
			this.running.set(false);
		}
	}

	/** The connection must be given back before its pool closes. */
	void close() {
		this.closed = true;
		LockSupport.unpark(this.thread);
		Threads.awaitBriefly(this.thread);
	}

}
