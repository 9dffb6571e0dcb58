package dev.distlock.support;

import java.io.BufferedReader;
import java.io.File;
import java.io.PrintStream;
import java.lang.management.ManagementFactory;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;

import static org.assertj.core.api.Assertions.assertThat;

/** Another JVM, which is told and answers one line at a time. */
public final class ChildJvm implements AutoCloseable {

	/** Sets an answer apart from the child's logging. */
	private static final String ANSWER = "answer> ";

	/** A child verifies bytecode only if this JVM does, since that slows its start. */
	private static final List<String> VERIFICATION = ManagementFactory.getRuntimeMXBean()
		.getInputArguments()
		.stream()
		.filter((option) -> option.matches("-XX:.(UnlockDiagnosticVMOptions|BytecodeVerificationRemote)"))
		.toList();

	private final Process process;

	private final PrintStream input;

	private final BlockingQueue<String> answers = new LinkedBlockingQueue<>();

	public ChildJvm(Class<?> main, List<String> arguments) {
		this(List.of("-cp", System.getProperty("java.class.path")), main, arguments);
	}

	public ChildJvm(List<String> options, Class<?> main, List<String> arguments) {
		this(Map.of(), options, main, arguments);
	}

	public ChildJvm(Map<String, String> environment, List<String> options, Class<?> main, List<String> arguments) {
		List<String> command = new ArrayList<>(
				List.of(Path.of(System.getProperty("java.home"), "bin", "java").toString(), "-Xmx256m",
						"-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"));
		command.addAll(VERIFICATION);
		command.addAll(options);
		command.add(main.getName());
		command.addAll(arguments);
		ProcessBuilder builder = new ProcessBuilder(command).redirectErrorStream(true);
		builder.environment().putAll(environment);
		this.process = Processes.start(builder);
		this.input = new PrintStream(this.process.getOutputStream(), true, StandardCharsets.UTF_8);
		BufferedReader output = this.process.inputReader(StandardCharsets.UTF_8);
		Thread reader = new Thread(() -> output.lines().forEach(this::heard));
		reader.setDaemon(true);
		// The stream closes under the reader when the child is killed.
		reader.setUncaughtExceptionHandler((thread, closed) -> {
		});
		reader.start();
	}

	/** For the child's own code. */
	public static void answer(Object text) {
		System.out.println(ANSWER + text);
	}

	private void heard(String line) {
		if (line.startsWith(ANSWER)) {
			this.answers.add(line.substring(ANSWER.length()));
		}
		else {
			System.out.println("child " + this.process.pid() + ": " + line);
		}
	}

	public void tell(String line) {
		this.input.println(line);
	}

	public String next() throws InterruptedException {
		String answer = this.answers.poll(Rig.PATIENCE.toSeconds(), TimeUnit.SECONDS);
		assertThat(answer).as("the child's answer").isNotNull();
		return answer;
	}

	public String ask(String line) throws InterruptedException {
		tell(line);
		return next();
	}

	/**
	 * Leaves out large libraries that a child has no use for, but that Spring would load.
	 */
	public static String trimmed(String classPath) {
		return Stream.of(classPath.split(File.pathSeparator))
			.filter((entry) -> !new File(entry).getName().matches("(aspectjtools|hibernate|jackson|kotlin|rxjava).*"))
			.collect(Collectors.joining(File.pathSeparator));
	}

	/** Sends SIGTERM, as a deploy does, and waits for the exit. */
	public void terminate() throws InterruptedException {
		this.process.toHandle().destroy();
		assertThat(this.process.waitFor(Rig.PATIENCE.toSeconds(), TimeUnit.SECONDS)).as("the child has exited")
			.isTrue();
	}

	public void freeze() {
		Processes.signal(this.process, "STOP");
	}

	public void thaw() {
		Processes.signal(this.process, "CONT");
	}

	/** Kills it, with no chance to clean up. */
	@Override
	public void close() {
		Processes.kill(this.process);
	}

}
