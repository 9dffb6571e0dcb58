package dev.distlock.internal.template;

import org.reactivestreams.Publisher;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.Exceptions;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Operators;
import reactor.util.context.Context;

/**
 * Subscribes to the work, and turns fatal errors into error signals. Reactor and RxJava
 * throw an error such as a {@link LinkageError} up the stack and signal nothing, so the
 * lock would never be released.
 */
final class FatalErrors<T> extends Flux<T> {

	private final Step<Publisher<T>, Throwable> work;

	/**
	 * Runs if the subscriber throws a fatal error. It then takes no signal, and never
	 * cancels.
	 */
	private final Runnable onDeadSubscriber;

	FatalErrors(Step<Publisher<T>, Throwable> work, Runnable onDeadSubscriber) {
		this.work = work;
		this.onDeadSubscriber = onDeadSubscriber;
	}

	@Override
	public void subscribe(CoreSubscriber<? super T> downstream) {
		Relay relay = new Relay(downstream);
		downstream.onSubscribe(relay);
		try {
			Flux.from(this.work.run()).subscribe(relay);
		}
		catch (Throwable ex) {
			relay.fail(ex);
		}
	}

	private final class Relay extends Operators.DeferredSubscription implements CoreSubscriber<T> {

		private final CoreSubscriber<? super T> downstream;

		Relay(CoreSubscriber<? super T> downstream) {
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

		/** Wraps a fatal error, or the next operator would throw it again. */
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
