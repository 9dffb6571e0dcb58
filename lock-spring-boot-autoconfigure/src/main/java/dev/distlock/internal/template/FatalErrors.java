package dev.distlock.internal.template;

import org.reactivestreams.Publisher;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.Exceptions;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Operators;
import reactor.util.context.Context;

/**
 * Starts work, and signals the errors that Reactor and RxJava throw instead, such as a
 * {@link LinkageError}. After one of those the work would never end, nor its lock.
 */
final class FatalErrors<T> extends Flux<T> {

	private final Step<T> work;

	private final Runnable onDeadSubscriber;

	/**
	 * A subscriber that has thrown such an error takes no signal, and does not cancel.
	 */
	FatalErrors(Step<T> work, Runnable onDeadSubscriber) {
		this.work = work;
		this.onDeadSubscriber = onDeadSubscriber;
	}

	@Override
	public void subscribe(CoreSubscriber<? super T> downstream) {
		Guard guard = new Guard(downstream);
		downstream.onSubscribe(guard);
		try {
			Flux.from(this.work.run()).subscribe(guard);
		}
		catch (Throwable ex) {
			guard.fail(ex);
		}
	}

	interface Step<T> {

		Publisher<T> run() throws Throwable;

	}

	private final class Guard extends Operators.DeferredSubscription implements CoreSubscriber<T> {

		private final CoreSubscriber<? super T> downstream;

		Guard(CoreSubscriber<? super T> downstream) {
			this.downstream = downstream;
		}

		void fail(Throwable failure) {
			cancel();
			onError(failure);
		}

		@Override
		public void request(long count) {
			try {
				super.request(count);
			}
			catch (Error fatal) {
				fail(fatal);
			}
		}

		@Override
		public Context currentContext() {
			return this.downstream.currentContext();
		}

		@Override
		public void onSubscribe(Subscription subscription) {
			set(subscription);
		}

		@Override
		public void onNext(T value) {
			try {
				this.downstream.onNext(value);
			}
			catch (Error fatal) {
				cancel();
				FatalErrors.this.onDeadSubscriber.run();
				throw fatal;
			}
		}

		/** Wrapped, or the next operator would throw it again. */
		@Override
		public void onError(Throwable failure) {
			this.downstream.onError(Exceptions.isJvmFatal(failure) ? new IllegalStateException(failure) : failure);
		}

		@Override
		public void onComplete() {
			this.downstream.onComplete();
		}

	}

}
