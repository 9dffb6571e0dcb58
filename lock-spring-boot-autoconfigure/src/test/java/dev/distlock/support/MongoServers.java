package dev.distlock.support;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

import com.mongodb.MongoException;
import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import org.bson.Document;

import org.springframework.util.FileSystemUtils;

/**
 * Real MongoDB processes on free loopback ports. The system property
 * {@code distlock.test.mongod} names the program, unless it is on the PATH.
 */
public final class MongoServers implements AutoCloseable {

	private static final String SET = "locks";

	private final List<Member> members = new ArrayList<>();

	private final boolean replicated;

	private final Path directory;

	private MongoServers(int count, boolean replicated) {
		this.replicated = replicated;
		try {
			this.directory = Files.createTempDirectory("distlock-mongo");
			for (int i = 0; i < count; i++) {
				this.members.add(new Member(Files.createDirectory(this.directory.resolve("member" + i))));
			}
		}
		catch (IOException ex) {
			throw new UncheckedIOException(ex);
		}
		this.members.forEach(Member::launch);
		this.members.forEach(Member::awaitAnswer);
	}

	public static MongoServers standalone() {
		return new MongoServers(1, false);
	}

	/** Its members elect a new primary after that long a silence. */
	public static MongoServers replicaSet(int count, Duration electionTimeout) {
		MongoServers set = new MongoServers(count, true);
		List<Document> members = IntStream.range(0, count)
			.mapToObj((i) -> new Document("_id", i).append("host", set.members.get(i).address()))
			.toList();
		Document settings = new Document("electionTimeoutMillis", electionTimeout.toMillis())
			.append("heartbeatIntervalMillis", Math.min(2000, electionTimeout.toMillis() / 5));
		set.members.get(0)
			.run(new Document("replSetInitiate",
					new Document("_id", SET).append("members", members).append("settings", settings)));
		set.awaitHealthy();
		return set;
	}

	/** Returns the address of an empty database. Further options may follow it. */
	public String newDatabase() {
		return this.members.stream().map(Member::address).collect(Collectors.joining(",", "mongodb://", "/"))
				+ UUID.randomUUID() + "?appName=test" + (this.replicated ? "&replicaSet=" + SET : "");
	}

	public List<Member> members() {
		return this.members;
	}

	/** Waits for a member that takes writes, and asks none of those given. */
	public Member primary(Member... others) {
		return Rig.eventually()
			.pollInterval(Duration.ofMillis(50))
			.until(() -> this.members.stream()
				.filter((member) -> !List.of(others).contains(member) && member.is("isWritablePrimary"))
				.findFirst()
				.orElse(null), Objects::nonNull);
	}

	public List<Member> secondaries() {
		return this.members.stream().filter((member) -> member.is("secondary")).toList();
	}

	/** Waits until there is a primary, and every other member is a voting secondary. */
	public void awaitHealthy() {
		Document config = new Document("replSetGetConfig", 1).append("$_internalIncludeNewlyAdded", true);
		Rig.eventually()
			.pollInterval(Duration.ofMillis(50))
			.ignoreExceptionsInstanceOf(MongoException.class)
			.until(() -> secondaries().size() == this.members.size() - 1
					&& !primary().run(config).toJson().contains("newlyAdded"));
	}

	@Override
	public void close() {
		for (Member member : this.members) {
			member.kill();
			member.client.close();
		}
		FileSystemUtils.deleteRecursively(this.directory.toFile());
	}

	/** One process. */
	public final class Member {

		private final int port = Processes.freePort();

		private final MongoClient client = MongoClients.create("mongodb://" + address()
				+ "/?directConnection=true&serverSelectionTimeoutMS=500&heartbeatFrequencyMS=500&socketTimeoutMS=30000");

		private final Path data;

		private Process process;

		Member(Path data) {
			this.data = data;
		}

		public String address() {
			return "127.0.0.1:" + this.port;
		}

		/** Starts it again after a {@link #kill()}. */
		public void start() {
			launch();
			awaitAnswer();
		}

		private void launch() {
			List<String> command = new ArrayList<>(List.of(System.getProperty("distlock.test.mongod", "mongod"),
					"--bind_ip=127.0.0.1", "--port=" + this.port, "--dbpath=" + this.data, "--nounixsocket",
					"--wiredTigerCacheSizeGB=0.25", "--setParameter=enableTestCommands=1",
					"--setParameter=diagnosticDataCollectionEnabled=false"));
			if (MongoServers.this.replicated) {
				command.addAll(List.of("--replSet=" + SET, "--oplogSize=200"));
			}
			this.process = Processes.start(new ProcessBuilder(command).redirectErrorStream(true)
				.redirectOutput(ProcessBuilder.Redirect.appendTo(this.data.resolve("log").toFile())));
		}

		private void awaitAnswer() {
			Rig.eventually().alias("a server, whose log is in " + this.data).until(() -> is("ok"));
		}

		public Document run(Document command) {
			return this.client.getDatabase("admin").runCommand(command);
		}

		private boolean is(String field) {
			try {
				Object value = run(new Document("hello", 1)).get(field);
				return value != null && !value.equals(false);
			}
			catch (MongoException down) {
				return false;
			}
		}

		/** A secondary that does not replicate still votes, and answers heartbeats. */
		public void setReplicating(boolean on) {
			Document reply = run(
					new Document("configureFailPoint", "stopReplProducer").append("mode", on ? "off" : "alwaysOn"));
			if (!on) {
				run(new Document("waitForFailPoint", "stopReplProducer")
					.append("timesEntered", reply.get("count", Number.class).longValue() + 1)
					.append("maxTimeMS", 20_000));
			}
		}

		public void stepDown() {
			run(new Document("replSetStepDown", 3).append("secondaryCatchUpPeriodSecs", 2).append("force", true));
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

	}

}
