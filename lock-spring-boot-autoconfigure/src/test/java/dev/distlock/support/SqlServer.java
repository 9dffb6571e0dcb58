package dev.distlock.support;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.Stream;

import dev.distlock.internal.sql.Dialect;

import org.springframework.util.FileSystemUtils;

import static dev.distlock.support.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * A real PostgreSQL, MariaDB or MySQL process on a free loopback port. Debian's
 * {@code mysqld} is MariaDB, so the system property {@code distlock.test.mysqld} names
 * MySQL's.
 */
public final class SqlServer implements AutoCloseable {

	private static final boolean ROOT = System.getProperty("user.name").equals("root");

	private static final Map<Product, SqlServer> SHARED = new ConcurrentHashMap<>();

	private final int port = Processes.freePort();

	private final AtomicInteger databases = new AtomicInteger();

	private final Product product;

	private final boolean postgres;

	private final Path directory;

	private Process process;

	public SqlServer(Dialect dialect) {
		this(Product.valueOf(dialect.name()));
	}

	private SqlServer(Product product) {
		this.product = product;
		this.postgres = product == Product.POSTGRESQL;
		try {
			this.directory = Files.createTempDirectory("distlock-sql");
		}
		catch (IOException ex) {
			throw new UncheckedIOException(ex);
		}
		if (ROOT) {
			Processes.run("chown", "nobody", this.directory.toString());
		}
		Process install = switch (product) {
			case POSTGRESQL ->
				launch(find("initdb"), "-D", "data", "-U", "locks", "-A", "trust", "-E", "UTF8", "--no-sync");
			case MARIADB -> launch(find("mariadb-install-db"), "--no-defaults", dataDirectory(),
					"--innodb-log-file-size=8M", "--skip-test-db");
			case MYSQL -> launch(mysqld(), "--no-defaults", dataDirectory(), "--initialize-insecure",
					"--innodb-redo-log-capacity=8M", "--innodb-flush-method=nosync", "--innodb-doublewrite=OFF",
					"--performance-schema=OFF");
		};
		assertThat(install.onExit().join().exitValue()).as("the exit code, explained in %s", log()).isZero();
		start();
	}

	/** Returns the server that the tests of this JVM share, and so must not harm. */
	static SqlServer shared(Product product) {
		return SHARED.computeIfAbsent(product, (absent) -> {
			SqlServer server = new SqlServer(product);
			Runtime.getRuntime().addShutdownHook(new Thread(server::close));
			return server;
		});
	}

	/** Starts it again after a {@link #crash()}. */
	public void start() {
		this.process = switch (this.product) {
			case POSTGRESQL ->
				launch(find("postgres"), "-D", "data", "-h", "127.0.0.1", "-p", "" + this.port, "-k", "", "-N", "200");
			case MARIADB -> launch(find("mariadbd"), "--no-defaults", dataDirectory(), "--bind-address=127.0.0.1",
					"--port=" + this.port, "--socket=socket", "--skip-grant-tables", "--innodb-log-file-size=8M");
			case MYSQL -> launch(mysqld(), "--no-defaults", dataDirectory(), "--bind-address=127.0.0.1",
					"--port=" + this.port, "--socket=socket", "--mysqlx=OFF", "--skip-log-bin",
					"--innodb-redo-log-capacity=8M", "--innodb-flush-method=nosync",
					"--innodb-flush-log-at-trx-commit=0", "--innodb-doublewrite=OFF", "--performance-schema=OFF",
					"--auto-generate-certs=OFF", "--tls-version=");
		};
		eventually().alias("a server, whose log is " + log())
			.ignoreExceptions()
			.pollInterval(Duration.ofMillis(50))
			.until(() -> builtIn().jdbc().queryForObject("SELECT 1", Integer.class) == 1);
	}

	/**
	 * Returns a shared PostgreSQL database as seen through a new PgBouncer, which passes
	 * two sessions around, one transaction at a time.
	 */
	public static SqlDatabase behindPgBouncer(SqlDatabase database, Consumer<AutoCloseable> owner) throws IOException {
		SqlServer server = shared(Product.POSTGRESQL);
		int port = Processes.freePort();
		Path settings = Files.writeString(server.directory.resolve(port + ".ini"), """
				[databases]
				* = host=127.0.0.1 port=%d user=locks
				[pgbouncer]
				listen_addr = 127.0.0.1
				listen_port = %d
				unix_socket_dir =
				auth_type = any
				pool_mode = transaction
				default_pool_size = 2
				server_round_robin = 1
				ignore_startup_parameters = extra_float_digits
				""".formatted(server.port, port));
		Process bouncer = server.launch(find("pgbouncer"), settings.toString());
		owner.accept(() -> Processes.kill(bouncer));
		SqlDatabase behind = new SqlDatabase(database.url().replace(":" + server.port, ":" + port));
		eventually().ignoreExceptions().until(() -> behind.jdbc().queryForObject("SELECT 1", Integer.class) == 1);
		return behind;
	}

	private static String mysqld() {
		return Objects.requireNonNull(System.getProperty("distlock.test.mysqld"),
				"Name MySQL's server program with -Ddistlock.test.mysqld");
	}

	private String dataDirectory() {
		return "--datadir=" + this.directory.resolve("data");
	}

	private File log() {
		return this.directory.resolve("log").toFile();
	}

	/** No server runs as root. */
	private Process launch(String program, String... arguments) {
		List<String> command = new ArrayList<>(
				ROOT ? List.of("setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups") : List.of());
		command.add(program);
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
			.orElseThrow(() -> new IllegalStateException(
					program + " is missing. Install postgresql, pgbouncer and mariadb-server"))
			.getPath();
	}

	/**
	 * On MariaDB and MySQL, its text columns ignore case and trailing spaces, and lack
	 * Unicode.
	 */
	public SqlDatabase newDatabase() {
		String name = "test" + this.databases.incrementAndGet();
		builtIn().jdbc().execute("CREATE DATABASE " + name + (this.postgres ? "" : " COLLATE latin1_swedish_ci"));
		return database(name);
	}

	private SqlDatabase builtIn() {
		return database(this.postgres ? "postgres" : "mysql");
	}

	private SqlDatabase database(String name) {
		return new SqlDatabase("jdbc:" + this.product.name().toLowerCase(Locale.ROOT) + "://127.0.0.1:" + this.port
				+ "/" + name + "?user=" + ((this.product == Product.MYSQL) ? "root" : "locks"));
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

	public enum Product {

		POSTGRESQL, MARIADB, MYSQL

	}

}
