package dev.distlock.internal.engine;

import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;

import dev.distlock.internal.store.AcquireOptions;
import dev.distlock.internal.store.AcquireResult;
import dev.distlock.internal.store.Capabilities;
import dev.distlock.internal.store.HoldId;
import dev.distlock.internal.store.LockExecutor;
import dev.distlock.internal.store.Release;
import dev.distlock.internal.store.StoreException;

/**
 * The engine's view of the store, in which whatever a store throws becomes an answer. The
 * engine would otherwise wait for ever for the end of a command that it takes to be on
 * its way.
 */
record SafeStore(LockExecutor executor) {

	Capabilities capabilities() {
		return this.executor.capabilities();
	}

	CompletableFuture<AcquireResult> acquire(SentId sent, Duration lease, AcquireOptions options) {
		return send(() -> this.executor.acquire(sent.key(), sent.id(), lease, options));
	}

	void ready(SentId sent, Duration lease) {
		send(() -> {
			this.executor.ready(sent.key(), sent.id(), lease);
			return CompletableFuture.completedFuture(true);
		});
	}

	CompletableFuture<Boolean> renew(SentId sent, Duration lease) {
		return send(() -> this.executor.renew(sent.key(), sent.id(), lease));
	}

	List<CompletableFuture<Boolean>> releaseAll(List<Release> releases, boolean mayBlock) {
		return call(() -> this.executor.releaseAll(releases, mayBlock),
				(thrown) -> Collections.nCopies(releases.size(), failed(thrown)));
	}

	CompletableFuture<Boolean> swap(String key, HoldId from, HoldId to, Duration lease) {
		return send(() -> this.executor.swap(key, from, to, lease));
	}

	CompletableFuture<Long> fence(SentId sent) {
		return send(() -> this.executor.fence(sent.key(), sent.id(), 1));
	}

	boolean takesTogether(String key, String other) {
		return call(() -> this.executor.takesTogether(key, other), (thrown) -> false);
	}

	Object serverOf(String key) {
		return call(() -> this.executor.serverOf(key), (thrown) -> this.executor);
	}

	/** A fault in this JVM must not pass for an outage. */
	CompletableFuture<Boolean> reaches(String key) {
		return call(() -> this.executor.reaches(key), (thrown) -> CompletableFuture.completedFuture(true));
	}

	private static <T> CompletableFuture<T> send(Supplier<CompletableFuture<T>> command) {
		return call(command, SafeStore::failed);
	}

	private static <T> CompletableFuture<T> failed(Throwable thrown) {
		return CompletableFuture.failedFuture(StoreException.from(thrown));
	}

	private static <T> T call(Supplier<T> method, Function<Throwable, T> otherwise) {
		try {
			return method.get();
		}
		catch (Throwable ex) {
			return otherwise.apply(ex);
		}
	}

}
