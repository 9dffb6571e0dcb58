package dev.distlock.internal.store.redis.transport;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.function.BooleanSupplier;
import java.util.function.Function;

import org.jspecify.annotations.Nullable;

/**
 * Finds the server for a key, through one Redis client. Only closing and listening may
 * block.
 */
public interface Driver {

	Node nodeFor(String key);

	/** Returns the address of the key's master in a Cluster, and otherwise null. */
	default @Nullable Address masterOf(String key) {
		return null;
	}

	/**
	 * Whether the key's master may be up, though a command has just failed.
	 * @param replied whether the failure was an error reply from some server
	 */
	default boolean mayBeUp(String key, boolean replied) {
		return replied;
	}

	/** Returns where to try a failed command next, if it turns out not to have run. */
	default @Nullable Node after(Throwable failure, Node tried, String key) {
		return null;
	}

	/** Returns what watches the master's Sentinels, if it has any. */
	default @Nullable SentinelWatch sentinels() {
		return null;
	}

	/** False once the node has been dropped from the map of a Cluster. */
	default boolean uses(Node node) {
		return true;
	}

	/** False once the application's factory has replaced the client. */
	default boolean isCurrent() {
		return true;
	}

	void close();

	/**
	 * One server. As a driver, it sends every key to itself and follows no redirection.
	 */
	abstract class Node implements Driver {

		/** The last command got no answer. {@code Exchange} writes this and the next. */
		volatile boolean silent;

		/** The last WAIT found too few replicas. */
		volatile boolean lagging;

		@Override
		public Node nodeFor(String key) {
			return this;
		}

		/**
		 * Gives a connection to the work, and takes it back when that has ended.
		 * @param wanted turns false when nobody waits for the result any more
		 */
		public abstract <T> CompletableFuture<T> lend(BooleanSupplier wanted,
				Function<Wire, CompletableFuture<T>> work);

		/** As {@link #lend}, for work that will hold its connection up with a WAIT. */
		public <T> CompletableFuture<T> lendToConfirm(BooleanSupplier wanted,
				Function<Wire, CompletableFuture<T>> work) {
			return lend(wanted, work);
		}

		/** Returns a connection that is ready to send on the calling thread, if any. */
		public @Nullable Wire blocking() {
			return null;
		}

		/** A command that began at that {@code System.nanoTime()} has timed out. */
		public void timedOut(long began) {
		}

		/** Blocks until the subscription breaks or is ended. */
		public abstract void listen(Subscription subscription);

	}

	/** One connection. Its futures fail with the client's own exceptions. */
	interface Wire {

		/** Yields the reply as text. */
		CompletableFuture<@Nullable String> send(Command command);

		/**
		 * Sends the WAIT right behind the write, before either is answered. A wire that
		 * is shared may leave the WAIT out, rather than stall others.
		 */
		default Sent send(Command write, Command.Wait wait) {
			return new Sent(send(write), send(wait));
		}

	}

	/**
	 * A write on its way.
	 *
	 * @param replicas the reply to the WAIT behind this very write, or null if none was
	 * sent
	 */
	record Sent(CompletableFuture<@Nullable String> reply, @Nullable CompletableFuture<@Nullable String> replicas) {
	}

	/**
	 * A request to listen to some channels.
	 *
	 * @param onMessage is given the channel and the message
	 * @param ended the subscriber completes it to unsubscribe, and the node may when the
	 * connection drops
	 */
	record Subscription(List<String> channels, Runnable onSubscribed, BiConsumer<String, String> onMessage,
			CompletableFuture<Boolean> ended) {
	}

}
