package dev.distlock.chaos;

import java.io.BufferedReader;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.OptionalLong;
import java.util.Random;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;

import dev.distlock.Lease;
import dev.distlock.LockBusyException;
import dev.distlock.LockLostException;
import dev.distlock.LockRequest;
import dev.distlock.LockTemplate;
import dev.distlock.LockUnavailableException;
import dev.distlock.chaos.Event.Kind;
import dev.distlock.support.ChildJvm;
import dev.distlock.support.Instance;
import dev.distlock.support.MongoBeans;
import dev.distlock.support.SqlDatabase;

/**
 * The application in a child JVM, whose threads increment the {@link Resource} under the
 * lock. So that a fault finds a holder, it can be told a key: it answers once it holds
 * that key, and works on until the lease is lost or it is told {@link #GO_ON}.
 */
final class Contender {

	static final List<String> KEYS = List.of("a", "b", "c");

	static final int LEASE_MILLIS = 1500;

	static final String GO_ON = "go-on";

	static final String WHICH_LIBRARY = "which-library";

	private static final int THREADS_PER_KEY = 2;

	private final AtomicLong attempts = new AtomicLong();

	private final String name;

	private final LockTemplate locks;

	private final boolean shares;

	private final PrintStream history;

	private volatile Order order = new Order(GO_ON, new AtomicBoolean());

	private Contender(String name, LockTemplate locks, boolean shares, PrintStream history) {
		this.shares = shares;
		this.name = name;
		this.locks = locks;
		this.history = history;
	}

	/** Takes its name, seed, history file and the resource's port, and then settings. */
	public static void main(String[] arguments) throws IOException {
		Instance instance = new Instance(List.of(arguments).subList(4, arguments.length), (context) -> {
			if (List.of(arguments).contains("distributed-lock.store=jdbc")) {
				context.register(SqlDatabase.Beans.class);
			}
			if (List.of(arguments).contains("distributed-lock.store=mongodb")) {
				context.register(MongoBeans.class);
			}
		});
		// Unbuffered, so that a kill loses nothing.
		PrintStream history = new PrintStream(new FileOutputStream(arguments[2], true), true, StandardCharsets.UTF_8);
		Contender contender = new Contender(arguments[0], instance.locks(),
				Stream.of(arguments).noneMatch((setting) -> setting.contains("redlock.nodes")), history);
		Random seeds = new Random(Long.parseLong(arguments[1]));
		ExecutorService threads = Executors.newCachedThreadPool();
		for (int i = 0; i < THREADS_PER_KEY * KEYS.size(); i++) {
			String key = KEYS.get(i % KEYS.size());
			Random random = new Random(seeds.nextLong());
			Resource resource = new Resource(Integer.parseInt(arguments[3]));
			threads.submit(() -> {
				while (true) {
					contender.attempt(key, resource, random);
					Thread.sleep(random.nextInt(200));
				}
			});
		}
		new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8)).lines().forEach(contender::obey);
		// The test's JVM has gone.
		System.exit(0);
	}

	private void obey(String line) {
		if (line.equals(WHICH_LIBRARY)) {
			ChildJvm.answer(LockTemplate.class.getProtectionDomain().getCodeSource().getLocation());
		}
		else {
			this.order = new Order(line, new AtomicBoolean());
		}
	}

	private void attempt(String key, Resource resource, Random random) throws InterruptedException {
		// Key a has only writers; b has mostly readers, and c mostly holders of two
		// permits.
		int permits = (!this.shares || key.equals("a") || random.nextInt(4) == 0) ? Event.WRITER
				: key.equals("b") ? Event.READER : 2;
		Attempt attempt = new Attempt(key, permits);
		LockRequest plain = LockRequest.of(key);
		LockRequest request = ((permits == Event.WRITER) ? plain
				: (permits == Event.READER) ? plain.shared() : plain.permits(permits))
			.fenced()
			.leaseTime(Duration.ofMillis(LEASE_MILLIS))
			.waitTime(Duration.ofMillis((random.nextInt(10) == 0) ? 0 : 2 * LEASE_MILLIS));
		long workMillis = (random.nextInt(200) == 0) ? LEASE_MILLIS / 2
				: random.nextInt(1, (permits == Event.WRITER) ? 6 : 100);
		attempt.note(Kind.ASKED);
		try (Lease lease = this.locks.acquire(request)) {
			attempt.increment(lease, resource, workMillis);
		}
		catch (LockBusyException ex) {
			attempt.note(Kind.BUSY);
		}
		catch (LockUnavailableException ex) {
			attempt.note(Kind.UNAVAILABLE);
		}
		catch (LockLostException ex) {
			attempt.note(Kind.LOST);
		}
		catch (RuntimeException ex) {
			ex.printStackTrace();
			attempt.note(Kind.CRASHED);
		}
	}

	private record Order(String key, AtomicBoolean taken) {
	}

	private final class Attempt {

		private final String id = Contender.this.name + "#" + Contender.this.attempts.incrementAndGet();

		private final String key;

		private long token;

		private final int permits;

		Attempt(String key, int permits) {
			this.permits = permits;
			this.key = key;
		}

		/** Writes even after a loss, as a paused holder would: the token must stop it. */
		void increment(Lease lease, Resource resource, long workMillis) throws InterruptedException {
			this.token = lease.fencingToken();
			vouch(lease);
			boolean writer = this.permits == Event.WRITER;
			OptionalLong value = writer ? resource.read(this.key, this.token) : OptionalLong.empty();
			Order current = Contender.this.order;
			if (current.key().equals(this.key) && vouch(lease) && !current.taken().getAndSet(true)) {
				ChildJvm.answer(this.id);
				workWhile(lease, () -> Contender.this.order.equals(current));
			}
			else {
				long start = System.nanoTime();
				workWhile(lease, () -> System.nanoTime() - start < workMillis * 1_000_000);
			}
			if (writer && (value.isEmpty() || !resource.write(this.key, this.token, value.getAsLong() + 1))) {
				note(Kind.FENCED_OFF);
			}
			vouch(lease);
		}

		private void workWhile(Lease lease, BooleanSupplier unfinished) throws InterruptedException {
			do {
				Thread.sleep(4);
			}
			while (unfinished.getAsBoolean() && vouch(lease));
		}

		private boolean vouch(Lease lease) {
			// Taken first, since this JVM may be frozen right after the answer.
			long time = System.nanoTime();
			boolean held = lease.isHeld();
			if (held) {
				note(time, Kind.HELD);
			}
			return held;
		}

		void note(Kind kind) {
			note(System.nanoTime(), kind);
		}

		private void note(long time, Kind kind) {
			Contender.this.history.print(new Event(time, kind, this.id, this.key, this.token, this.permits).line());
		}

	}

}
