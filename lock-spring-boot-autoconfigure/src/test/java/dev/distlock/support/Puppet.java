package dev.distlock.support;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;

import dev.distlock.DistributedLock;
import dev.distlock.LeaderElection;
import dev.distlock.Lease;
import dev.distlock.LockAdmin;
import dev.distlock.LockRequest;
import dev.distlock.internal.store.Inspector;
import org.slf4j.MDC;

import org.springframework.data.redis.core.StringRedisTemplate;

/** The application in a {@link ChildJvm}. Its arguments are its settings. */
public final class Puppet {

	private static final String CLASS_PATH = ChildJvm.trimmed(System.getProperty("java.class.path"));

	private final Instance instance;

	private final CompletableFuture<Boolean> go = new CompletableFuture<>();

	private Lease lease;

	private Puppet(Instance instance) {
		this.instance = instance;
	}

	public static ChildJvm start(Topology topology, String... settings) {
		return new ChildJvm(List.of("-cp", CLASS_PATH), Puppet.class, Rig.with(topology.settings(), settings));
	}

	public static void main(String[] settings) throws Exception {
		try (Instance instance = new Instance(List.of(settings), (context) -> context.register(Guard.class))) {
			// A short lease could run out while a cold JVM connects.
			instance.bean(Inspector.class).quorum().join();
			Puppet puppet = new Puppet(instance);
			BufferedReader input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
			for (String line = input.readLine(); line != null; line = input.readLine()) {
				ChildJvm.answer(puppet.obey(line.split(" ", -1)));
			}
		}
	}

	private Object obey(String[] words) throws Exception {
		return switch (words[0]) {
			case "hold" -> hold(request(words).fenced()).fencingToken();
			case "read" -> hold(request(words).shared()).isHeld();
			case "permit" -> hold(LockRequest.of(words[1]).permits(2)).isHeld();
			case "lead" -> lead(words[1]);
			case "exit" -> this.instance.locks().execute(words[1], (held) -> exit());
			case "nest" -> nest(words[1], words[2]);
			case "go" -> this.go.complete(true);
			case "fleet" -> this.instance.bean(LockAdmin.class).fleet();
			case "held?" -> this.lease.isHeld();
			case "add" -> add(Integer.parseInt(words[1]));
			case "add-locked" -> this.instance.bean(Guard.class).run("value", () -> add(Integer.parseInt(words[1])));
			default -> throw new IllegalArgumentException(words[0]);
		};
	}

	/** A key, and optionally a name. */
	private static LockRequest request(String[] words) {
		return (words.length > 2) ? LockRequest.of(words[1]).name(words[2]) : LockRequest.of(words[1]);
	}

	private Lease hold(LockRequest request) {
		this.lease = this.instance.locks().acquire(request.waitTime(Rig.PATIENCE));
		return this.lease;
	}

	/** Takes one lock on a thread named for it, and asks for another when told to go. */
	private boolean nest(String outer, String inner) {
		CompletableFuture<Boolean> holding = new CompletableFuture<>();
		new Thread(() -> {
			MDC.put("traceId", "trace-" + outer);
			this.instance.locks().asLock(outer).lock();
			holding.complete(true);
			this.go.join();
			this.instance.locks().asLock(inner).lock();
		}, "thread-" + outer).start();
		return holding.join();
	}

	private boolean exit() {
		Runtime.getRuntime().addShutdownHook(new Thread(() -> {
			this.instance.close();
			ChildJvm.answer("closed");
		}));
		System.exit(0);
		return true;
	}

	private long lead(String name) {
		CompletableFuture<LeaderElection.Term> elected = new CompletableFuture<>();
		this.instance.bean(LeaderElection.class).stand(name, elected::complete);
		return elected.join().fencingToken();
	}

	/** Reads, waits until the test lets it go on, and writes. */
	private int add(int amount) {
		StringRedisTemplate redis = this.instance.bean(StringRedisTemplate.class);
		int value = Integer.parseInt(redis.opsForValue().get("value"));
		redis.opsForValue().increment("reads");
		redis.opsForList().leftPop("go-on", Duration.ofSeconds(30));
		redis.opsForValue().set("value", Integer.toString(value + amount));
		return value + amount;
	}

	static class Guard {

		@DistributedLock(key = "#bizCode")
		Object run(String bizCode, Callable<Object> work) throws Exception {
			return work.call();
		}

	}

}
