package dev.distlock.chaos;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.IntFunction;

import dev.distlock.support.ChildJvm;

import static org.assertj.core.api.Assertions.assertThat;

/** The JVMs that run a {@link Contender} or a {@link Teller}, by number. */
final class Contenders implements AutoCloseable {

	static final int COUNT = 3;

	private final ChildJvm[] children = new ChildJvm[COUNT];

	private final List<Path> histories = new ArrayList<>();

	private final IntFunction<List<String>> settings;

	private final Class<?> main;

	private final Versions versions;

	private final int resourcePort;

	private final Path directory;

	private final Random seeds;

	Contenders(Class<?> main, IntFunction<List<String>> settings, Versions versions, int resourcePort, Path directory,
			long seed) throws InterruptedException {
		this.main = main;
		this.versions = versions;
		this.settings = settings;
		this.resourcePort = resourcePort;
		this.directory = directory;
		this.seeds = new Random(seed);
		for (int number = 0; number < COUNT; number++) {
			start(number);
			if (versions.isReleased(number)) {
				// As in a deploy, the released version runs first, and so creates the
				// tables.
				checkVersion(number);
			}
		}
	}

	private void start(int number) {
		String name = this.versions.name(number) + this.histories.size();
		Path history = this.directory.resolve(name);
		this.histories.add(history);
		List<String> arguments = new ArrayList<>(List.of(name, Long.toString(this.seeds.nextLong()), history.toString(),
				Integer.toString(this.resourcePort)));
		arguments.addAll(this.versions.loggedIn(number, this.settings.apply(number)));
		this.children[number] = new ChildJvm(List.of("-cp", this.versions.classPath(number)), this.main, arguments);
	}

	/** Fails unless each contender has loaded the library that it was meant to. */
	void checkVersions() throws InterruptedException {
		for (int number = 0; number < COUNT; number++) {
			checkVersion(number);
		}
	}

	private void checkVersion(int number) throws InterruptedException {
		assertThat(Path.of(URI.create(get(number).ask(Contender.WHICH_LIBRARY))))
			.isEqualTo(this.versions.library(number));
	}

	ChildJvm get(int number) {
		return this.children[number];
	}

	void killAndReplace(int number) {
		get(number).close();
		start(number);
	}

	/**
	 * Returns once that contender holds the key, which it keeps until {@link #goOn()}.
	 */
	void hold(int number, String key) throws InterruptedException {
		get(number).ask(key);
	}

	void goOn() {
		for (ChildJvm child : this.children) {
			child.tell(Contender.GO_ON);
		}
	}

	/** Fails unless every contender can take every key. */
	void awaitService() throws InterruptedException {
		for (int number = 0; number < COUNT; number++) {
			for (String key : Contender.KEYS) {
				hold(number, key);
			}
			goOn();
		}
	}

	List<Event> stop() throws IOException {
		close();
		return History.read(this.histories);
	}

	@Override
	public void close() {
		for (ChildJvm child : this.children) {
			child.close();
		}
	}

}
