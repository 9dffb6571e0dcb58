package dev.distlock.internal.store.redis;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;

import dev.distlock.internal.store.StoreException;
import dev.distlock.internal.store.TimeLimits;
import io.lettuce.core.api.StatefulConnection;
import org.jspecify.annotations.Nullable;

import org.springframework.data.redis.connection.lettuce.LettuceConnection;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionProvider;

/**
 * Sends over a private Lettuce connection. Background commands are pipelined and hold no
 * thread; a blocking caller sends through the template, on its own thread.
 */
final class LettuceLink implements Link {

	private final LettuceConnector connector;

	private final Duration timeout;

	private volatile @Nullable OnCallerThread onCallerThread;

	/** The opener may block for as long as the application's own time limits allow. */
	LettuceLink(Supplier<LettuceSession> opener, Duration timeout) {
		this.connector = new LettuceConnector(opener, timeout);
		this.timeout = timeout;
	}

	@Override
	public CompletableFuture<Boolean> setIfAbsent(String key, String value, Duration expiry) {
		return send((session) -> session.setIfAbsent(key, value, expiry));
	}

	@Override
	public CompletableFuture<String> run(Script script, List<String> keys, String... arguments) {
		return send((session) -> session.run(script, keys, arguments));
	}

	private <T> CompletableFuture<T> send(Function<LettuceSession, CompletableFuture<T>> command) {
		long deadline = System.nanoTime() + this.timeout.toNanos();
		return TimeLimits.failAfter(this.timeout.toNanos(), this.connector.session()).exceptionally((failure) -> {
			throw Failures.ofConnecting(failure);
		})
			.thenCompose((session) -> TimeLimits.failAfter(deadline - System.nanoTime(), command.apply(session))
				.handle((reply, failure) -> {
					if (failure != null) {
						throw report(session, failure);
					}
					session.answered();
					return reply;
				}));
	}

	private static StoreException report(LettuceSession session, Throwable failure) {
		StoreException known = Failures.ofCommand(failure);
		session.failed(known);
		return known;
	}

	@Override
	public Link blocking() {
		LettuceSession session = this.connector.ready();
		if (session == null) {
			return this;
		}
		OnCallerThread sender = this.onCallerThread;
		if (sender == null || sender.session != session) {
			sender = new OnCallerThread(session, this.timeout);
			this.onCallerThread = sender;
		}
		return sender.link;
	}

	@Override
	public void close() {
		this.connector.close();
	}

	/** Lends one session to a template. */
	private static final class OnCallerThread implements TemplateLink.Sender, LettuceConnectionProvider {

		private final LettuceSession session;

		private final Link link;

		OnCallerThread(LettuceSession session, Duration timeout) {
			this.session = session;
			this.link = new TemplateLink(() -> new LettuceConnection(null, this, timeout.toMillis(), 0), this);
		}

		@Override
		public <T> CompletableFuture<T> send(Supplier<T> call) {
			try {
				T reply = call.get();
				this.session.answered();
				return CompletableFuture.completedFuture(reply);
			}
			catch (RuntimeException ex) {
				// An interrupt says nothing about the connection.
				return CompletableFuture.failedFuture(
						Thread.currentThread().isInterrupted() ? Failures.ofCommand(ex) : report(this.session, ex));
			}
		}

		@Override
		public <T extends StatefulConnection<?, ?>> CompletableFuture<T> getConnectionAsync(Class<T> type) {
			return CompletableFuture.completedFuture(type.cast(this.session.connection()));
		}

		@Override
		public CompletableFuture<Void> releaseAsync(StatefulConnection<?, ?> connection) {
			return CompletableFuture.completedFuture(null);
		}

	}

}
