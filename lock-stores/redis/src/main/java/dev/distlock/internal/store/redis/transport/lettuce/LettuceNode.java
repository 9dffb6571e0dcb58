package dev.distlock.internal.store.redis.transport.lettuce;

import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.Supplier;

import dev.distlock.internal.store.redis.transport.Driver;
import dev.distlock.internal.store.redis.transport.Reopening;
import dev.distlock.internal.support.Waits;
import io.lettuce.core.RedisURI;
import org.jspecify.annotations.Nullable;

/** Keeps one session with a server, whose address is looked up for each new one. */
final class LettuceNode extends Driver.Node {

	final Reopening<Session> session;

	private final Connector connector;

	private final Supplier<RedisURI> address;

	LettuceNode(Connector connector, Supplier<RedisURI> address, boolean asking) {
		this.connector = connector;
		this.address = address;
		this.session = new Reopening<>(
				() -> new Session(connector.client.connectToShare(address.get()), asking, connector.commandTimeout),
				Session::isOpen, Session::close);
	}

	@Override
	public <T> CompletableFuture<T> lend(BooleanSupplier wanted, Function<Wire, CompletableFuture<T>> work) {
		return this.session.get().thenCompose(work);
	}

	@Override
	public @Nullable Wire blocking() {
		Session open = this.session.ifOpen();
		return (open != null) ? open::sendOnThisThread : null;
	}

	/** A connection can fall silent for good, where a new one works. */
	@Override
	public void timedOut(long began) {
		Session open = this.session.ifOpen();
		if (open != null) {
			open.closeIfSilentSince(began);
		}
	}

	@Override
	public void listen(Subscription subscription) {
		try (var connection = this.connector.subscriber(this.address.get(), subscription.onMessage(),
				() -> subscription.ended().complete(true))) {
			connection.sync().subscribe(subscription.channels().toArray(String[]::new));
			subscription.onSubscribed().run();
			Waits.join(subscription.ended());
		}
	}

	@Override
	public void close() {
		Session open = this.session.ifOpen();
		this.session.close();
		if (open != null) {
			// If the client shut down first, it would close the connection again and
			// warn.
			Connector.awaitBriefly(open.closing());
		}
	}

}
