package dev.distlock.support;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;

import redis.clients.jedis.Jedis;
import redis.clients.jedis.exceptions.JedisDataException;
import redis.embedded.core.ExecutableProvider;

import org.springframework.util.FileSystemUtils;

import static dev.distlock.support.Rig.eventually;

/**
 * A real Redis process on a free loopback port: the program named by the system property
 * {@code distlock.test.server}, or {@code redis-server} on the PATH, or a bundled one.
 */
public final class RedisServer implements Topology {

	private static final String PROGRAM = Objects.requireNonNullElseGet(System.getProperty("distlock.test.server"),
			RedisServer::onPathOrBundled);

	private final int port;

	private final Path directory;

	private final List<String> command = new ArrayList<>();

	private Process process;

	/** Starts a server with these extra lines of configuration. */
	public RedisServer(String... configuration) {
		this(List.of(configuration), List.of());
	}

	RedisServer(List<String> configuration, List<String> arguments) {
		this(Processes.freePort(), configuration, arguments);
	}

	RedisServer(int port, List<String> configuration, List<String> arguments) {
		this.port = port;
		try {
			this.directory = Files.createTempDirectory("distlock-redis");
			List<String> lines = new ArrayList<>(List.of("port " + this.port, "bind 127.0.0.1", "save \"\""));
			lines.addAll(configuration);
			this.command.addAll(List.of(PROGRAM, Files.write(this.directory.resolve("redis.conf"), lines).toString()));
			this.command.addAll(arguments);
		}
		catch (IOException ex) {
			throw new UncheckedIOException(ex);
		}
		start();
	}

	private static String onPathOrBundled() {
		return Stream.of(System.getenv("PATH").split(File.pathSeparator))
			.map((directory) -> new File(directory, "redis-server"))
			.filter(File::canExecute)
			.findFirst()
			.orElseGet(RedisServer::bundled)
			.getPath();
	}

	private static File bundled() {
		try {
			return ExecutableProvider.newJarResourceProvider().get();
		}
		catch (IOException ex) {
			throw new UncheckedIOException(ex);
		}
	}

	/** Starts it again after {@link #kill()}, with only the data that it saved. */
	public void start(String... arguments) {
		this.process = Processes
			.start(new ProcessBuilder(Rig.with(this.command, arguments)).directory(this.directory.toFile())
				.redirectErrorStream(true)
				.redirectOutput(this.directory.resolve("log").toFile()));
		eventually().ignoreExceptions().until(this::answers);
	}

	private boolean answers() {
		try (Jedis jedis = connect()) {
			return jedis.ping() != null;
		}
		catch (JedisDataException ex) {
			return ex.getMessage().startsWith("NOAUTH");
		}
	}

	public int port() {
		return this.port;
	}

	static String addresses(List<RedisServer> servers) {
		return servers.stream().map((server) -> "127.0.0.1:" + server.port).collect(Collectors.joining(","));
	}

	/** Writes the key for a moment, and counts the replicas that confirm it. */
	public long confirmingReplicas(int wanted, String key) {
		try (Jedis redis = connect()) {
			redis.incr(key);
			redis.del(key);
			return redis.waitReplicas(wanted, 200);
		}
		catch (JedisDataException notAMasterYet) {
			return 0;
		}
	}

	public Jedis connect() {
		return new Jedis("127.0.0.1", this.port);
	}

	public void kill() {
		Processes.kill(this.process);
	}

	public void freeze() {
		Processes.signal(this.process, "STOP");
	}

	public void thaw() {
		Processes.signal(this.process, "CONT");
	}

	@Override
	public List<String> settings() {
		return Topology.standalone(this.port);
	}

	@Override
	public List<Jedis> connectToMasters() {
		return List.of(connect());
	}

	@Override
	public void close() {
		kill();
		FileSystemUtils.deleteRecursively(this.directory.toFile());
	}

}
