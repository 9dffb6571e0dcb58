package dev.distlock.support;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;

/** Starts and signals the tests' own processes, none of which outlives this JVM. */
public final class Processes {

	private static final Set<Process> RUNNING = ConcurrentHashMap.newKeySet();

	/** Kept, because the garbage collector would close them. */
	private static final Set<DatagramSocket> CLAIMS = ConcurrentHashMap.newKeySet();

	static {
		Runtime.getRuntime().addShutdownHook(new Thread(() -> RUNNING.forEach(Process::destroyForcibly)));
	}

	private Processes() {
	}

	public static Process start(ProcessBuilder builder) {
		try {
			Process process = builder.start();
			RUNNING.add(process);
			process.onExit().thenAccept(RUNNING::remove);
			return process;
		}
		catch (IOException ex) {
			throw new UncheckedIOException(ex);
		}
	}

	public static void run(String... command) {
		if (start(new ProcessBuilder(command)).onExit().join().exitValue() != 0) {
			throw new IllegalStateException(List.of(command) + " failed");
		}
	}

	static void signal(Process process, String signal) {
		run("sh", "-c", "kill -" + signal + " " + process.pid());
	}

	static void kill(Process process) {
		process.destroyForcibly().onExit().join();
	}

	/**
	 * Returns a port below the range of outgoing connections, so that none takes it while
	 * a server restarts. A Cluster node also uses the port 10,000 higher.
	 */
	public static int freePort() {
		while (true) {
			int port = ThreadLocalRandom.current().nextInt(12_000, 22_000);
			if (claim(port) && isFree(port) && isFree(port + 10_000)) {
				return port;
			}
		}
	}

	/**
	 * Holds the UDP port of that number for as long as this JVM runs, so that no other
	 * JVM of the tests picks the TCP port before its server listens, or while it is down.
	 */
	private static boolean claim(int port) {
		try {
			return CLAIMS.add(new DatagramSocket(port, InetAddress.getLoopbackAddress()));
		}
		catch (IOException taken) {
			return false;
		}
	}

	private static boolean isFree(int port) {
		try (ServerSocket socket = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
			return socket.isBound();
		}
		catch (IOException taken) {
			return false;
		}
	}

}
