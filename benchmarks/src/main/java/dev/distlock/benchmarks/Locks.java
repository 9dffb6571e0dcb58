package dev.distlock.benchmarks;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/**
 * A running instance of any version of distlock. This type is public, and names none of
 * the library's, so that it can cross the {@link Baseline}'s class loader.
 */
public interface Locks extends AutoCloseable {

	void run(String key, Runnable work);

	CompletableFuture<Hold> acquireAsync(String key, Duration wait);

	record Hold(BooleanSupplier validity, Supplier<CompletableFuture<Void>> closer) {

		boolean isHeld() {
			return this.validity.getAsBoolean();
		}

		CompletableFuture<Void> release() {
			return this.closer.get();
		}

	}

}
