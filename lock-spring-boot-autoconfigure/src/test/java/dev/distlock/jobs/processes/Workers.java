package dev.distlock.jobs.processes;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.IntFunction;
import java.util.function.Predicate;

import dev.distlock.chaos.Versions;
import dev.distlock.jobs.processes.Note.Kind;
import dev.distlock.support.ChildJvm;
import dev.distlock.support.Rig;

import static dev.distlock.support.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;

/** The JVMs that run a {@link Worker}, by number. */
final class Workers implements AutoCloseable {

	static final Duration LEASE = Duration.ofSeconds(2);

	private static final Duration POLL = Duration.ofMillis(20);

	final Journal journal;

	private final Map<Integer, ChildJvm> children = new TreeMap<>();

	private final Class<?> bean;

	private final List<String> settings;

	private final IntFunction<Skew> skews;

	private final Versions versions;

	private int starts;

	Workers(Path directory, Class<?> bean, List<String> settings) {
		this(directory, bean, settings, (number) -> Skew.NONE, new Versions(null));
	}

	Workers(Path directory, Class<?> bean, List<String> settings, IntFunction<Skew> skews, Versions versions) {
		this.journal = new Journal(directory);
		this.bean = bean;
		this.settings = Rig.with(settings, "distributed-lock.lease-time=" + LEASE.toMillis() + "ms");
		this.skews = skews;
		this.versions = versions;
	}

	/** Starts them all at once, and returns when they are ready. */
	void start(int... numbers) throws InterruptedException {
		for (int number : numbers) {
			Skew skew = this.skews.apply(number);
			List<String> arguments = new ArrayList<>(List.of(number + "-" + this.starts++, this.bean.getName(),
					this.journal.directory().toString(), skew.process().toString(), skew.scheduler().toString()));
			arguments.addAll(this.settings);
			this.children.put(number, new ChildJvm(skew.environment(),
					List.of("-cp", ChildJvm.trimmed(this.versions.classPath(number))), Worker.class, arguments));
		}
		for (int number : numbers) {
			ask(number, "library");
			checkClock(number);
		}
	}

	/** A child's notes are in true time only if its clock is as wrong as it was told. */
	private void checkClock(int number) throws InterruptedException {
		Instant before = Instant.now();
		Instant told = Instant.parse(ask(number, "clock")).minus(this.skews.apply(number).process());
		assertThat(told).as("the child's clock, less its skew")
			.isBetween(before.minusMillis(1), Instant.now().plusMillis(1));
	}

	static int numberOf(Note note) {
		return Integer.parseInt(note.instance().split("-", 2)[0]);
	}

	String ask(int number, String order) throws InterruptedException {
		return this.children.get(number).ask(order);
	}

	/** Shuts it down as a deploy does. */
	void stop(int number) throws InterruptedException {
		this.children.get(number).terminate();
		this.children.remove(number);
	}

	void stopAll() throws InterruptedException {
		for (int number : List.copyOf(this.children.keySet())) {
			stop(number);
		}
	}

	/** Sends SIGKILL. */
	void kill(int number) {
		this.children.remove(number).close();
	}

	/** Returns once a run has begun, which lasts until it is told to go on. */
	Note pauseNextRun() throws IOException {
		int earlier = this.journal.all(Kind.PAUSE).size();
		this.journal.askForPause();
		return eventually().pollInterval(POLL)
			.until(() -> this.journal.all(Kind.PAUSE), (pauses) -> pauses.size() > earlier)
			.get(earlier);
	}

	/** Returns the first run whose call begins from now on. */
	Note awaitRun() {
		Instant now = Instant.now();
		return await(Kind.START, (run) -> run.from().isAfter(now));
	}

	Note await(Kind kind, Predicate<Note> wanted) {
		return await((note) -> note.kind() == kind && wanted.test(note));
	}

	Note await(Predicate<Note> wanted) {
		return eventually().alias("a note in " + this.journal.directory())
			.pollInterval(POLL)
			.until(() -> this.journal.all().stream().filter(wanted).findFirst(), Optional::isPresent)
			.orElseThrow();
	}

	static void awaitTime(Instant time) {
		eventually().atMost(Duration.between(Instant.now(), time).abs().plus(Rig.PATIENCE))
			.pollInterval(POLL)
			.until(() -> Instant.now().isAfter(time));
	}

	@Override
	public void close() {
		this.children.values().forEach(ChildJvm::close);
	}

}
