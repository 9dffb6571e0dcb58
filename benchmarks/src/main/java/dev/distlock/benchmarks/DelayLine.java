package dev.distlock.benchmarks;

import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.locks.LockSupport;

/**
 * A loopback relay that adds 0.5 ms each way. Each chunk is delayed from its own arrival,
 * so pipelined commands do not pay for one another.
 */
final class DelayLine implements AutoCloseable {

	private static final long ONE_WAY = 500_000;

	private final ServerSocket listener = new ServerSocket(0, 200, InetAddress.getLoopbackAddress());

	private final ExecutorService threads = Executors.newCachedThreadPool();

	private final BlockingQueue<Chunk> inFlight = new LinkedBlockingQueue<>();

	DelayLine(int target) throws IOException {
		this.threads.submit(() -> {
			while (true) {
				Socket client = this.listener.accept();
				Socket server = new Socket(InetAddress.getLoopbackAddress(), target);
				this.threads.submit(() -> read(client, server));
				this.threads.submit(() -> read(server, client));
			}
		});
		this.threads.submit(() -> {
			while (true) {
				this.inFlight.take().deliver();
			}
		});
	}

	int port() {
		return this.listener.getLocalPort();
	}

	static void sleepUntil(long time) {
		for (long left = time - System.nanoTime(); left > 0; left = time - System.nanoTime()) {
			LockSupport.parkNanos(left);
		}
	}

	private boolean read(Socket from, Socket to) throws IOException {
		try (from; to) {
			to.setTcpNoDelay(true);
			byte[] buffer = new byte[65_536];
			InputStream input = from.getInputStream();
			for (int count = input.read(buffer); count >= 0; count = input.read(buffer)) {
				this.inFlight
					.add(new Chunk(System.nanoTime() + ONE_WAY, to, ByteBuffer.wrap(Arrays.copyOf(buffer, count))));
			}
			return true;
		}
	}

	@Override
	public void close() throws IOException {
		this.listener.close();
		this.threads.shutdownNow();
	}

	private record Chunk(long due, Socket to, ByteBuffer bytes) {

		@SuppressWarnings("ByteBufferBackingArray")
		void deliver() {
			sleepUntil(this.due);
			try {
				this.to.getOutputStream().write(this.bytes.array());
			}
			catch (IOException ex) {
				// Its receiver has gone; the other connections go on.
			}
		}

	}

}
