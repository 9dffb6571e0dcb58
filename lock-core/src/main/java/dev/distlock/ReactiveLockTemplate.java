package dev.distlock;

import java.util.function.Function;

import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Takes locks from reactive code, with the failures of {@link LockTemplate} as error
 * signals. It is a bean wherever Reactor is present. Nothing here blocks.
 * <p>
 * Each subscription takes the lock anew, and releases it before its completion or error
 * goes downstream, or after its cancellation has gone upstream. A reactive transaction
 * around an exclusive lock, or inside any, keeps it until that completes. If the lock is
 * lost, the work is cancelled and fails with {@link LockLostException}, unless
 * {@code on-lost} is {@code log}. The lease is in the Reactor context under
 * {@code Lease.class}, and the lock re-enters through that context.
 */
public interface ReactiveLockTemplate {

	/** Runs work with one result, which is emitted after the release. */
	default <T> Mono<T> execute(LockRequest request, Function<Lease, ? extends Mono<T>> work) {
		return executeMany(request, work).singleOrEmpty();
	}

	/** As {@link #execute(LockRequest, Function)}, with the default options. */
	default <T> Mono<T> execute(String key, Function<Lease, ? extends Mono<T>> work) {
		return execute(LockRequest.of(key), work);
	}

	/** Runs work with many results, which are emitted while the lock is held. */
	<T> Flux<T> executeMany(LockRequest request, Function<Lease, ? extends Publisher<T>> work);

	/** As {@link #executeMany(LockRequest, Function)}, with the default options. */
	default <T> Flux<T> executeMany(String key, Function<Lease, ? extends Publisher<T>> work) {
		return executeMany(LockRequest.of(key), work);
	}

	/**
	 * As {@link #execute(LockRequest, Function)}, but a busy lock completes empty. It
	 * does not wait, unless the request or {@code locks.<name>} sets a wait time.
	 */
	default <T> Mono<T> tryExecute(LockRequest request, Function<Lease, ? extends Mono<T>> work) {
		return tryExecuteMany(request, work).singleOrEmpty();
	}

	/** As {@link #tryExecute(LockRequest, Function)}, with the default options. */
	default <T> Mono<T> tryExecute(String key, Function<Lease, ? extends Mono<T>> work) {
		return tryExecute(LockRequest.of(key), work);
	}

	/** As {@link #tryExecute(LockRequest, Function)}, for work with many results. */
	<T> Flux<T> tryExecuteMany(LockRequest request, Function<Lease, ? extends Publisher<T>> work);

	/** As {@link #tryExecuteMany(LockRequest, Function)}, with the default options. */
	default <T> Flux<T> tryExecuteMany(String key, Function<Lease, ? extends Publisher<T>> work) {
		return tryExecuteMany(LockRequest.of(key), work);
	}

	/** Emits the subscriber's innermost lease, if it has one. */
	default Mono<Lease> current() {
		return Mono.deferContextual((context) -> Mono.justOrEmpty(context.<Lease>getOrEmpty(Lease.class)));
	}

}
