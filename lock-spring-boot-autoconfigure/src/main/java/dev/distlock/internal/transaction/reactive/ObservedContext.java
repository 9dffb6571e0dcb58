package dev.distlock.internal.transaction.reactive;

import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;

import reactor.util.context.Context;
import reactor.util.context.ContextView;

import org.springframework.transaction.reactive.TransactionContext;

/**
 * A Reactor context that reports each look-up of the current transaction, which precedes
 * every statement and every commit. It is the only way to learn of the transactions that
 * a publisher begins: Spring's listeners are not told which subscription they serve.
 */
record ObservedContext(Context values, Consumer<TransactionContext> observer) implements Context {

	@Override
	@SuppressWarnings("TypeParameterUnusedInFormals")
	public <T> T get(Object key) {
		T value = this.values.get(key);
		if (value instanceof TransactionContext transaction) {
			this.observer.accept(transaction);
		}
		return value;
	}

	@Override
	public boolean hasKey(Object key) {
		return this.values.hasKey(key);
	}

	@Override
	public int size() {
		return this.values.size();
	}

	@Override
	public Stream<Map.Entry<Object, Object>> stream() {
		return this.values.stream();
	}

	@Override
	public Context put(Object key, Object value) {
		return new ObservedContext(this.values.put(key, value), this.observer);
	}

	@Override
	public Context putAll(ContextView others) {
		return new ObservedContext(this.values.putAll(others), this.observer);
	}

	@Override
	public Context delete(Object key) {
		return new ObservedContext(this.values.delete(key), this.observer);
	}

}
