package dev.distlock.sample;

import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;

import redis.embedded.core.ExecutableProvider;

/** A Redis process on a free loopback port. It keeps nothing on disk. */
final class LocalRedis implements AutoCloseable {

	static final String HOST = "127.0.0.1";

	/**
	 * Runs its arguments, and ends them when standard input closes, as it does even if
	 * this JVM is killed.
	 */
	private static final String TIED_TO_THIS_JVM = "exec 3<&0; (read _ <&3; kill 0) >/dev/null 2>&1 & exec \"$@\"";

	private final File executable;

	private final int port;

	private final Process process;

	private LocalRedis(File executable, int port) throws IOException {
		List<String> command = new ArrayList<>();
		// A terminal sends Ctrl-C to its whole process group. Outside that group, Redis
		// stays up while the instances release their locks.
		onPath("setsid")
			.ifPresent((setsid) -> command.addAll(List.of(setsid.getPath(), "/bin/sh", "-c", TIED_TO_THIS_JVM, "sh")));
		command.addAll(List.of(executable.getPath(), "--bind", HOST, "--port", String.valueOf(port), "--save", "",
				"--dbfilename", "distlock-sample.rdb"));
		this.executable = executable;
		this.port = port;
		this.process = new ProcessBuilder(command).redirectErrorStream(true).start();
	}

	/** Starts the {@code redis-server} on PATH, or else the one in embedded-redis. */
	static LocalRedis start() throws IOException {
		Optional<File> installed = onPath("redis-server");
		File executable = installed.isPresent() ? installed.get() : ExecutableProvider.newJarResourceProvider().get();
		LocalRedis redis = new LocalRedis(executable, freePort());
		redis.awaitReady();
		return redis;
	}

	static Optional<File> onPath(String program) {
		return Arrays.stream(System.getenv().getOrDefault("PATH", "").split(File.pathSeparator, -1))
			.map((directory) -> new File(directory, program))
			.filter((file) -> file.isFile() && file.canExecute())
			.findFirst();
	}

	private static int freePort() throws IOException {
		try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
			return socket.getLocalPort();
		}
	}

	private void awaitReady() throws IOException {
		StringBuilder log = new StringBuilder();
		// Closing the pipe drops the rest of the log, which could otherwise fill it.
		try (BufferedReader output = this.process.inputReader(StandardCharsets.UTF_8)) {
			for (String line = output.readLine(); line != null; line = output.readLine()) {
				if (line.contains("Ready to accept connections")) {
					return;
				}
				log.append('\n').append(line);
			}
		}
		throw new IOException(this.executable + " did not start. Put a working redis-server on PATH, "
				+ "or name a running Redis with spring.data.redis.host and spring.data.redis.port." + log);
	}

	int port() {
		return this.port;
	}

	@Override
	public void close() {
		this.process.destroy();
		this.process.onExit().completeOnTimeout(this.process, 5, TimeUnit.SECONDS).join().destroyForcibly();
	}

	@Override
	public String toString() {
		return HOST + ":" + this.port + " (" + this.executable + ")";
	}

}
