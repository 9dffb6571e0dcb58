package dev.distlock;

import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.function.Function;

import org.jspecify.annotations.Nullable;

/**
 * Takes locks from code. Thread-safe. The same key is the same lock, here and in
 * {@link DistributedLock}.
 * <p>
 * The blocking {@code execute} and {@code tryExecute} methods are <em>scoped</em>: the
 * lock belongs to the calling thread and re-enters on it. A lease from an {@code acquire}
 * method belongs to no thread and never re-enters. An exclusive lock that a blocking
 * method takes inside a transaction is kept until that completes, and the transaction can
 * take it again.
 * <p>
 * A call that does not get its lock ends within its wait time plus about one command
 * timeout, with one of these:
 * <ul>
 * <li>{@link LockBusyException}: somebody else held the lock throughout;
 * <li>{@link LockUnavailableException}: the store gave no usable answer;
 * <li>{@link LockLostException}: a key was lost before the work could start;
 * <li>{@link LockInterruptedException}: the thread was interrupted;
 * <li>{@link IllegalArgumentException}: a bad key or option, found before the store is
 * touched;
 * <li>{@link IllegalStateException}: re-entry that asks for a stricter mode or limit, or
 * work that would not read fresh data, as in a transaction with an old snapshot.
 * </ul>
 */
public interface LockTemplate {

	/**
	 * Waits for the lock, runs the work on this thread and releases the lock.
	 * @param <T> the work's result
	 * @param <E> what the work throws
	 * @param request the lock and its options
	 * @param work what to run
	 * @return what the work returned
	 * @throws E from the work; a loss of the lock is then suppressed on it
	 * @throws LockLostException if the lock was lost before the work ended
	 */
	<T extends @Nullable Object, E extends Exception> T execute(LockRequest request, LockCallback<T, E> work) throws E;

	/** As {@link #execute(LockRequest, LockCallback)}, with the default options. */
	default <T extends @Nullable Object, E extends Exception> T execute(String key, LockCallback<T, E> work) throws E {
		return execute(LockRequest.of(key), work);
	}

	/** As {@link #execute(LockRequest, LockCallback)}, for work with no result. */
	default <E extends Exception> void executeWithoutResult(LockRequest request, LockAction<E> work) throws E {
		execute(request, (lease) -> {
			work.run(lease);
			return true;
		});
	}

	/** As {@link #execute(String, LockCallback)}, for work with no result. */
	default <E extends Exception> void executeWithoutResult(String key, LockAction<E> work) throws E {
		executeWithoutResult(LockRequest.of(key), work);
	}

	/**
	 * As {@link #execute(LockRequest, LockCallback)}, but a busy lock skips the work. It
	 * does not wait, unless the request or {@code locks.<name>} sets a wait time. Every
	 * other failure is thrown, also a {@link LockBusyException} from the work itself.
	 * @param <T> the work's result
	 * @param <E> what the work throws
	 * @param request the lock and its options
	 * @param work what to run
	 * @return what the work returned; empty if it was skipped, or returned null
	 * @throws E from the work
	 */
	<T, E extends Exception> Optional<T> tryExecute(LockRequest request, LockCallback<? extends @Nullable T, E> work)
			throws E;

	/** As {@link #tryExecute(LockRequest, LockCallback)}, with the default options. */
	default <T, E extends Exception> Optional<T> tryExecute(String key, LockCallback<? extends @Nullable T, E> work)
			throws E {
		return tryExecute(LockRequest.of(key), work);
	}

	/**
	 * As {@link #tryExecute(LockRequest, LockCallback)}. Returns whether the work ran.
	 */
	default <E extends Exception> boolean tryExecuteWithoutResult(LockRequest request, LockAction<E> work) throws E {
		return tryExecute(request, (lease) -> {
			work.run(lease);
			return true;
		}).isPresent();
	}

	/** As {@link #tryExecute(String, LockCallback)}. Returns whether the work ran. */
	default <E extends Exception> boolean tryExecuteWithoutResult(String key, LockAction<E> work) throws E {
		return tryExecuteWithoutResult(LockRequest.of(key), work);
	}

	/**
	 * Waits without a thread, starts the work on a library thread, and holds the lock
	 * until the work's stage completes. It does not re-enter the caller's locks.
	 * Cancelling the result ends a wait, but not a hold.
	 * @param <T> the work's result
	 * @param request the lock and its options
	 * @param work what to start
	 * @return completes after the release, or fails as {@code execute} would
	 */
	<T> CompletableFuture<T> executeAsync(LockRequest request, Function<Lease, ? extends CompletionStage<T>> work);

	/** As {@link #executeAsync(LockRequest, Function)}, with the default options. */
	default <T> CompletableFuture<T> executeAsync(String key, Function<Lease, ? extends CompletionStage<T>> work) {
		return executeAsync(LockRequest.of(key), work);
	}

	/**
	 * Waits for the lock. It is renewed until the caller closes the lease.
	 * @param request the lock and its options
	 * @return the lease
	 */
	Lease acquire(LockRequest request);

	/** As {@link #acquire(LockRequest)}, with the default options. */
	default Lease acquire(String key) {
		return acquire(LockRequest.of(key));
	}

	/**
	 * As {@link #acquire(LockRequest)}, but a busy lock is not an exception.
	 * @param request the lock and its options
	 * @param waitTime replaces the request's wait time; zero tries once
	 * @return the lease, or empty if the lock was busy; every other failure is thrown
	 */
	default Optional<Lease> tryAcquire(LockRequest request, Duration waitTime) {
		try {
			return Optional.of(acquire(request.waitTime(waitTime)));
		}
		catch (LockBusyException ex) {
			return Optional.empty();
		}
	}

	/** As {@link #tryAcquire(LockRequest, Duration)}, with the default options. */
	default Optional<Lease> tryAcquire(String key, Duration waitTime) {
		return tryAcquire(LockRequest.of(key), waitTime);
	}

	/**
	 * As {@link #acquire(LockRequest)}, but no thread waits. Cancelling the future, or
	 * completing it in any other way, ends the wait. If the caller blocks on it, the
	 * lease is as from {@code acquire}; otherwise it takes no part in the caller's
	 * transaction.
	 * @param request the lock and its options
	 * @return completes on a library thread
	 */
	CompletableFuture<Lease> acquireAsync(LockRequest request);

	/** As {@link #acquireAsync(LockRequest)}, with the default options. */
	default CompletableFuture<Lease> acquireAsync(String key) {
		return acquireAsync(LockRequest.of(key));
	}

	/**
	 * Takes over a lock that was {@linkplain Lease#handOver handed over}. The lease is as
	 * from {@code acquire}, with the name and times of the first, and with a new fencing
	 * token if that had one.
	 * @param handedOver the text from {@link Lease#handOver}
	 * @return the lease
	 * @throws LockLostException if the text is late, has been used, or was changed
	 * @throws IllegalArgumentException if it does not have the form of such a text
	 * @throws LockUnavailableException if the store gave no usable answer. Try again
	 * within one lease time
	 */
	Lease resume(String handedOver);

	/**
	 * Gives scoped work, such as an annotated method, its lease.
	 * @return this thread's innermost scoped lease, if it has one
	 */
	Optional<Lease> current();

	/**
	 * Returns a scoped, re-entrant view of the lock. {@code lock()} waits without limit,
	 * also through an outage, whatever the request's wait time. Only a thread whose
	 * transaction keeps a key is held to that time, and gets a {@link LockBusyException}.
	 * {@code unlock()} acts as {@link Lease#close()} does. There are no conditions.
	 * @param request the lock and its options
	 * @return the view, which holds no state, and equals every other view of that lock
	 */
	Lock asLock(LockRequest request);

	/** As {@link #asLock(LockRequest)}, with the default options. */
	default Lock asLock(String key) {
		return asLock(LockRequest.of(key));
	}

	/**
	 * Returns a pair of views as from {@link #asLock(LockRequest)}: a shared one and,
	 * whatever the request's permits, an exclusive one. The writer's thread may also take
	 * the read lock, and other readers enter once it unlocks the write lock. A reader
	 * cannot take the write lock: {@code tryLock} returns false, and {@code lock} throws
	 * an {@link IllegalStateException}.
	 * @param request the lock and its options
	 * @return the views
	 */
	ReadWriteLock asReadWriteLock(LockRequest request);

	/** As {@link #asReadWriteLock(LockRequest)}, with the default options. */
	default ReadWriteLock asReadWriteLock(String key) {
		return asReadWriteLock(LockRequest.of(key));
	}

}
