package dev.distlock.support;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;

/**
 * Carries all traffic between the hosts of a deployment, so that it can be split in two.
 * Unlike a {@link Relay}, it must know who calls. A host is a loopback address: a server
 * calls from its own, and a client is at the address that it dials.
 */
public final class Network implements AutoCloseable {

	/** A client that dials this address is beside whatever gets cut off. */
	public static final String BEHIND = "127.0.0.2";

	private static final String USUAL = "127.0.0.1";

	private final Set<AutoCloseable> sockets = ConcurrentHashMap.newKeySet();

	private final ExecutorService threads = Executors.newCachedThreadPool();

	private volatile Set<String> cutOff = Set.of();

	private volatile CountDownLatch healed = new CountDownLatch(0);

	private volatile Lag lag = new Lag(0, Set.of(), Duration.ZERO);

	private int hosts = 2;

	String newHost() {
		return "127.0.0." + ++this.hosts;
	}

	/** Returns the port at which others reach that port of the host. */
	int expose(String host, int target) {
		int port = Processes.freePort();
		for (String dialled : List.of(USUAL, BEHIND)) {
			try {
				ServerSocket listener = new ServerSocket(port, 100, InetAddress.getByName(dialled));
				this.sockets.add(listener);
				this.threads.submit(() -> {
					while (true) {
						Socket caller = listener.accept();
						this.sockets.add(caller);
						this.threads.submit(() -> connect(caller, host, target));
					}
				});
			}
			catch (IOException ex) {
				throw new UncheckedIOException(ex);
			}
		}
		return port;
	}

	/** Delays what the server on that port sends to those hosts. */
	void delay(int port, Collection<String> receivers, Duration time) {
		this.lag = new Lag(port, Set.copyOf(receivers), time);
	}

	/** Nothing passes between these hosts and the rest, and nobody is told. */
	void cutOff(Collection<String> hosts) {
		this.healed = new CountDownLatch(1);
		this.cutOff = Set.copyOf(hosts);
	}

	public void heal() {
		this.cutOff = Set.of();
		this.healed.countDown();
	}

	private boolean connect(Socket caller, String host, int target) throws Exception {
		String source = caller.getInetAddress().getHostAddress();
		String from = source.equals(USUAL) ? caller.getLocalAddress().getHostAddress() : source;
		try (caller) {
			awaitPassage(from, host);
			try (Socket server = new Socket(InetAddress.getLoopbackAddress(), target)) {
				this.sockets.add(server);
				this.threads.submit(() -> carry(server, caller, host, from));
				return carry(caller, server, from, host);
			}
		}
	}

	/** What is still on its way is lost when either end closes. */
	private boolean carry(Socket from, Socket to, String sender, String receiver) throws Exception {
		BlockingQueue<Chunk> underWay = new LinkedBlockingQueue<>();
		var delivery = this.threads.submit(() -> {
			while (true) {
				Chunk chunk = underWay.take();
				TimeUnit.NANOSECONDS.sleep(chunk.due - System.nanoTime());
				awaitPassage(sender, receiver);
				to.getOutputStream().write(chunk.bytes);
			}
		});
		try (from; to) {
			to.setTcpNoDelay(true);
			InputStream input = from.getInputStream();
			byte[] buffer = new byte[16_384];
			for (int count = input.read(buffer); count >= 0; count = input.read(buffer)) {
				long due = System.nanoTime() + this.lag.between(from.getPort(), receiver).toNanos();
				underWay.add(new Chunk(due, Arrays.copyOf(buffer, count)));
			}
			awaitPassage(sender, receiver);
			return true;
		}
		finally {
			delivery.cancel(true);
			this.sockets.remove(from);
		}
	}

	private void awaitPassage(String one, String other) throws InterruptedException {
		Set<String> hosts = this.cutOff;
		if (hosts.contains(one) != hosts.contains(other)) {
			this.healed.await();
		}
	}

	@Override
	public void close() throws Exception {
		this.threads.shutdownNow();
		for (AutoCloseable socket : this.sockets) {
			socket.close();
		}
	}

	private record Lag(int port, Set<String> receivers, Duration time) {

		Duration between(int sendingPort, String receiver) {
			return (sendingPort == this.port && this.receivers.contains(receiver)) ? this.time : Duration.ZERO;
		}

	}

	private static final class Chunk {

		final long due;

		final byte[] bytes;

		Chunk(long due, byte[] bytes) {
			this.due = due;
			this.bytes = bytes;
		}

	}

}
