package dev.distlock.support;

import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

import redis.clients.jedis.util.JedisClusterCRC16;

/**
 * Looks like one Redis, and sends each command to one of two by its first key, with no
 * look at the others. It has no Pub/Sub.
 */
public final class ShardingProxy implements AutoCloseable {

	private final ServerSocket listener = new ServerSocket(Processes.freePort(), 100, InetAddress.getLoopbackAddress());

	private final ExecutorService threads = Executors.newCachedThreadPool();

	public ShardingProxy(RedisServer even, RedisServer odd) throws IOException {
		this.threads.submit(() -> {
			while (true) {
				Socket client = this.listener.accept();
				this.threads.submit(() -> serve(client, even.port(), odd.port()));
			}
		});
	}

	public static boolean isOdd(String key) {
		return JedisClusterCRC16.getSlot(key) % 2 == 1;
	}

	public List<String> settings() {
		return Topology.standalone(this.listener.getLocalPort());
	}

	private static boolean serve(Socket client, int evenPort, int oddPort) throws IOException {
		try (client;
				Socket even = new Socket(InetAddress.getLoopbackAddress(), evenPort);
				Socket odd = new Socket(InetAddress.getLoopbackAddress(), oddPort)) {
			InputStream requests = new BufferedInputStream(client.getInputStream());
			while (true) {
				ByteArrayOutputStream request = new ByteArrayOutputStream();
				List<String> words = read(requests, request);
				ByteArrayOutputStream reply = new ByteArrayOutputStream();
				if (words.get(0).matches("HELLO|SUBSCRIBE")) {
					reply.write("-ERR unknown command\r\n".getBytes(StandardCharsets.UTF_8));
				}
				else {
					int key = words.get(0).startsWith("EVAL") ? 3 : words.size() - 1;
					Socket server = isOdd(words.get(words.get(0).equals("SET") ? 1 : key)) ? odd : even;
					request.writeTo(server.getOutputStream());
					read(server.getInputStream(), reply);
				}
				reply.writeTo(client.getOutputStream());
			}
		}
	}

	/** Copies one value, and returns the strings in it. */
	private static List<String> read(InputStream from, ByteArrayOutputStream copy) throws IOException {
		StringBuilder line = new StringBuilder();
		for (int next = 0; next != '\n'; line.append((char) next)) {
			next = from.read();
			if (next < 0) {
				throw new EOFException();
			}
			copy.write(next);
		}
		List<String> strings = new ArrayList<>();
		int size = ("*$".indexOf(line.charAt(0)) >= 0) ? Integer.parseInt(line.substring(1).strip()) : -1;
		if (line.charAt(0) == '$' && size >= 0) {
			byte[] bytes = from.readNBytes(size + 2);
			copy.write(bytes);
			return List.of(new String(bytes, 0, size, StandardCharsets.UTF_8));
		}
		for (int i = 0; i < size; i++) {
			strings.addAll(read(from, copy));
		}
		return strings;
	}

	@Override
	public void close() throws IOException {
		this.listener.close();
		this.threads.shutdownNow();
	}

}
