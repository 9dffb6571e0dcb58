package dev.distlock.support;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;

/** A loopback relay in front of a server, which can delay, hold, drop and cut. */
public final class Relay implements AutoCloseable {

	private final int target;

	private final ServerSocket listener;

	private final Set<Socket> sockets = ConcurrentHashMap.newKeySet();

	private final ExecutorService threads = Executors.newCachedThreadPool();

	private final AtomicReference<String> dropReplyTo = new AtomicReference<>();

	private volatile String inPlaceOfReply;

	/** Traffic passes once this is complete. */
	private volatile CompletableFuture<Boolean> gate = CompletableFuture.completedFuture(true);

	private volatile Set<Socket> silenced = Set.of();

	private volatile boolean down;

	private volatile boolean losesMessages;

	private volatile Duration replyDelay = Duration.ZERO;

	private volatile Duration requestDelay = Duration.ZERO;

	public Relay(int target) {
		this.target = target;
		try {
			this.listener = new ServerSocket(Processes.freePort(), 100, InetAddress.getLoopbackAddress());
		}
		catch (IOException ex) {
			throw new UncheckedIOException(ex);
		}
		this.threads.submit(() -> {
			while (true) {
				connect(this.listener.accept());
			}
		});
	}

	public int port() {
		return this.listener.getLocalPort();
	}

	public List<String> settings() {
		return Topology.standalone(port());
	}

	public void delay(Duration requests, Duration replies) {
		this.requestDelay = requests;
		this.replyDelay = replies;
	}

	/**
	 * Holds all bytes back. They arrive after {@link #heal()}, even if the sender has
	 * gone.
	 */
	public void silence() {
		this.silenced = this.sockets;
		this.gate = new CompletableFuture<>();
	}

	/** As {@link #silence()}, but new connections work. */
	public void silenceOpenConnections() {
		this.silenced = Set.copyOf(this.sockets);
		this.gate = new CompletableFuture<>();
	}

	/** As {@link #silence()}, but requests still reach the server. */
	public void holdReplies() {
		this.silenced = this.sockets.stream()
			.filter((socket) -> socket.getPort() == this.target)
			.collect(Collectors.toSet());
		this.gate = new CompletableFuture<>();
	}

	public boolean isSilent() {
		return !this.gate.isDone();
	}

	/** Closes all connections, and new ones too until {@link #heal()}. */
	public void cut() {
		this.down = true;
		this.sockets.forEach(this::close);
	}

	public void heal() {
		this.down = false;
		this.gate.complete(true);
	}

	/** Lets the next request with this text run, and closes its connection unanswered. */
	public void dropReplyTo(String text) {
		replaceReplyTo(text, null);
	}

	/**
	 * As {@link #dropReplyTo}, but answers with an error, as a proxy that gave up does.
	 */
	public void replaceReplyTo(String text, String error) {
		this.inPlaceOfReply = (error != null) ? "-" + error + "\r\n" : null;
		this.dropReplyTo.set(text);
	}

	/**
	 * As {@link #dropReplyTo}, but the connection stays open and never answers again. A
	 * later reply would be taken for the missing one, which TCP does not allow.
	 */
	public void fallSilentAfter(String text) {
		this.inPlaceOfReply = "";
		this.dropReplyTo.set(text);
	}

	/** Loses published messages, and keeps their connections. */
	public void loseMessages() {
		this.losesMessages = true;
	}

	public boolean hasDropped() {
		return this.dropReplyTo.get() == null;
	}

	private void connect(Socket client) {
		try {
			Socket server = new Socket(InetAddress.getLoopbackAddress(), this.target);
			AtomicBoolean doomed = new AtomicBoolean();
			AtomicBoolean mute = new AtomicBoolean();
			for (Socket socket : List.of(client, server)) {
				socket.setTcpNoDelay(true);
				this.sockets.add(socket);
			}
			this.threads.submit(() -> pump(client, server, (request) -> {
				String text = this.dropReplyTo.get();
				if (text != null && request.contains(text) && this.dropReplyTo.compareAndSet(text, null)) {
					doomed.set(true);
				}
				pause(this.requestDelay);
				return request;
			}));
			this.threads.submit(() -> pump(server, client, (reply) -> {
				pause(this.replyDelay);
				if (mute.get()) {
					return "";
				}
				if (!doomed.getAndSet(false)) {
					return (this.losesMessages && reply.contains("\r\nmessage\r\n")) ? "" : reply;
				}
				String instead = this.inPlaceOfReply;
				mute.set("".equals(instead));
				return instead;
			}));
		}
		catch (IOException refused) {
			close(client);
		}
	}

	private static void pause(Duration time) {
		LockSupport.parkNanos(time.toNanos());
	}

	/** The filter returns null to close the connection. */
	private boolean pump(Socket from, Socket to, UnaryOperator<String> filter) throws Exception {
		try {
			InputStream input = from.getInputStream();
			byte[] buffer = new byte[16_384];
			while (!this.down) {
				int count = input.read(buffer);
				if (this.silenced.contains(from)) {
					this.gate.get();
				}
				String text = (count < 0) ? null
						: filter.apply(new String(buffer, 0, count, StandardCharsets.ISO_8859_1));
				if (text == null) {
					break;
				}
				to.getOutputStream().write(text.getBytes(StandardCharsets.ISO_8859_1));
			}
			return true;
		}
		finally {
			close(from);
			close(to);
		}
	}

	private void close(Socket socket) {
		this.sockets.remove(socket);
		try {
			socket.close();
		}
		catch (IOException ex) {
			throw new UncheckedIOException(ex);
		}
	}

	@Override
	public void close() throws IOException {
		this.listener.close();
		cut();
		this.threads.shutdownNow();
	}

}
