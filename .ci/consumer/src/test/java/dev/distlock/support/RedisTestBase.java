package dev.distlock.support;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;

import org.springframework.test.context.DynamicPropertyRegistry;
import org.springframework.test.context.DynamicPropertySource;

import static org.awaitility.Awaitility.await;

/** One redis-server for the whole run, on a free loopback port. */
public abstract class RedisTestBase {

	private static final String HOST = "127.0.0.1";

	private static final int PORT = start();

	@DynamicPropertySource
	static void redis(DynamicPropertyRegistry properties) {
		properties.add("spring.data.redis.host", () -> HOST);
		properties.add("spring.data.redis.port", () -> PORT);
	}

	private static int start() {
		try {
			int port = freePort();
			Process server = new ProcessBuilder("redis-server", "--bind", HOST, "--port", "" + port, "--save", "")
				.redirectErrorStream(true)
				.redirectOutput(ProcessBuilder.Redirect.DISCARD)
				.start();
			Runtime.getRuntime().addShutdownHook(new Thread(server::destroy));
			await().pollInSameThread().ignoreExceptions().untilAsserted(() -> new Socket(HOST, port).close());
			return port;
		}
		catch (IOException ex) {
			throw new UncheckedIOException(ex);
		}
	}

	private static int freePort() throws IOException {
		try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getByName(HOST))) {
			return socket.getLocalPort();
		}
	}

}
