package dev.distlock.support;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

import dev.distlock.internal.sql.Dialect;

import org.springframework.util.FileSystemUtils;

import static dev.distlock.support.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;

/** A real PostgreSQL or MariaDB process on a free loopback port. */
public final class SqlServer implements AutoCloseable {

	private static final boolean ROOT = System.getProperty("user.name").equals("root");

	private static final Map<Dialect, SqlServer> SHARED = new ConcurrentHashMap<>();

	private final int port = Processes.freePort();

	private final AtomicInteger databases = new AtomicInteger();

	private final boolean postgres;

	private final Path directory;

	private Process process;

	public SqlServer(Dialect dialect) {
		this.postgres = dialect == Dialect.POSTGRESQL;
		try {
			this.directory = Files.createTempDirectory("distlock-sql");
		}
		catch (IOException ex) {
			throw new UncheckedIOException(ex);
		}
		if (ROOT) {
			Processes.run("chown", "nobody", this.directory.toString());
		}
		Process install = this.postgres
				? launch("initdb", "-D", "data", "-U", "locks", "-A", "trust", "-E", "UTF8", "--no-sync")
				: launch("mariadb-install-db", "--no-defaults", dataDirectory(), "--innodb-log-file-size=8M",
						"--skip-test-db");
		assertThat(install.onExit().join().exitValue()).as("the exit code, explained in %s", log()).isZero();
		start();
	}

	/** Returns the server that the tests of this JVM share, and so must not harm. */
	static SqlServer shared(Dialect dialect) {
		return SHARED.computeIfAbsent(dialect, (absent) -> {
			SqlServer server = new SqlServer(dialect);
			Runtime.getRuntime().addShutdownHook(new Thread(server::close));
			return server;
		});
	}

	/** Starts it again after a {@link #crash()}. */
	public void start() {
		this.process = this.postgres
				? launch("postgres", "-D", "data", "-h", "127.0.0.1", "-p", "" + this.port, "-k", "", "-N", "200")
				: launch("mariadbd", "--no-defaults", dataDirectory(), "--bind-address=127.0.0.1",
						"--port=" + this.port, "--socket=socket", "--skip-grant-tables", "--innodb-log-file-size=8M");
		eventually().alias("a server, whose log is " + log())
			.ignoreExceptions()
			.pollInterval(Duration.ofMillis(50))
			.until(() -> builtIn().jdbc().queryForObject("SELECT 1", Integer.class) == 1);
	}

	private String dataDirectory() {
		return "--datadir=" + this.directory.resolve("data");
	}

	private File log() {
		return this.directory.resolve("log").toFile();
	}

	/** Neither server runs as root. */
	private Process launch(String program, String... arguments) {
		List<String> command = new ArrayList<>(
				ROOT ? List.of("setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups") : List.of());
		command.add(find(program));
		command.addAll(List.of(arguments));
		return Processes.start(new ProcessBuilder(command).directory(this.directory.toFile())
			.redirectErrorStream(true)
			.redirectOutput(ProcessBuilder.Redirect.appendTo(log())));
	}

	/** Debian keeps the servers off the PATH. */
	private static String find(String program) {
		File[] versions = Objects.requireNonNullElse(new File("/usr/lib/postgresql").listFiles(), new File[0]);
		return Stream
			.concat(Stream.of((System.getenv("PATH") + ":/usr/sbin").split(":")).map(File::new),
					Stream.of(versions).map((version) -> new File(version, "bin")))
			.map((directory) -> new File(directory, program))
			.filter(File::canExecute)
			.findFirst()
			.orElseThrow(
					() -> new IllegalStateException(program + " is missing. Install postgresql and mariadb-server"))
			.getPath();
	}

	/** On MariaDB, its text columns ignore case and trailing spaces, and lack Unicode. */
	public SqlDatabase newDatabase() {
		String name = "test" + this.databases.incrementAndGet();
		builtIn().jdbc().execute("CREATE DATABASE " + name + (this.postgres ? "" : " COLLATE latin1_swedish_ci"));
		return database(name);
	}

	private SqlDatabase builtIn() {
		return database(this.postgres ? "postgres" : "mysql");
	}

	private SqlDatabase database(String name) {
		return new SqlDatabase("jdbc:" + (this.postgres ? "postgresql" : "mariadb") + "://127.0.0.1:" + this.port + "/"
				+ name + "?user=locks");
	}

	public int port() {
		return this.port;
	}

	/** Ends it and its child processes at once, so that the next start must recover. */
	public void crash() {
		if (this.postgres) {
			Processes.signal(this.process, "QUIT");
			this.process.onExit().join();
		}
		Processes.kill(this.process);
	}

	@Override
	public void close() {
		Stream.concat(this.process.descendants(), Stream.of(this.process.toHandle()))
			.toList()
			.forEach(ProcessHandle::destroyForcibly);
		this.process.onExit().join();
		FileSystemUtils.deleteRecursively(this.directory.toFile());
	}

}
