package dev.distlock.benchmarks;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;

import dev.distlock.support.Instance;
import dev.distlock.support.RedisServer;
import dev.distlock.support.Rig;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;
import org.openjdk.jmh.profile.GCProfiler;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.VerboseMode;

/**
 * The annotation's own cost. A re-entering call leaves Redis out; a plain one includes
 * what the client allocates, on any thread.
 */
@State(Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@Fork(value = 1, jvmArgsAppend = "-Xmx2g")
@Warmup(time = 1)
@Measurement(iterations = 5, time = 1)
public class AnnotationCost {

	private static final String PLAIN = "plain";

	private static final String REENTERING = "re-entering";

	private final Rig rig = new Rig();

	private final Instance app = this.rig.start(this.rig.own(new RedisServer()).settings(), Contender.Annotated.class);

	private final Contender.Annotated bean = this.app.bean(Contender.Annotated.class);

	@Param({ PLAIN, REENTERING })
	public String call = "";

	static void run() throws RunnerException {
		Benchmarks.table("The annotation", "Call", "Through", "ns", "Bytes", "Bytes against the template");
		// Round trips make a plain call too rare to be compiled as soon.
		run(PLAIN, 10);
		run(REENTERING, 4);
	}

	private static void run(String call, int warmUps) throws RunnerException {
		Map<String, RunResult> results = new LinkedHashMap<>();
		new Runner(new OptionsBuilder().include(AnnotationCost.class.getName())
			.param("call", call)
			.warmupIterations(warmUps)
			.addProfiler(GCProfiler.class)
			.verbosity(VerboseMode.SILENT)
			.shouldFailOnError(true)
			.build()).run().forEach((result) -> results.put(result.getPrimaryResult().getLabel(), result));
		double template = bytes(Objects.requireNonNull(results.get("template")));
		results.forEach((through, result) -> Benchmarks.row("%s | %s | %,.0f | %,.0f | %.2f×", call, through,
				result.getPrimaryResult().getScore(), bytes(result), bytes(result) / template));
	}

	private static double bytes(RunResult result) {
		return Objects.requireNonNull(result.getSecondaryResults().get("gc.alloc.rate.norm")).getScore();
	}

	@Setup(Level.Iteration)
	@SuppressWarnings("LockNotBeforeTry")
	public void lock() {
		if (reenters()) {
			this.app.locks().asLock("key").lock();
		}
	}

	@TearDown(Level.Iteration)
	public void unlock() {
		if (reenters()) {
			this.app.locks().asLock("key").unlock();
		}
	}

	private boolean reenters() {
		return this.call.equals(REENTERING);
	}

	@TearDown
	public void stop() throws Exception {
		this.rig.close();
	}

	@Benchmark
	public void template() {
		this.app.locks().executeWithoutResult("key", (lease) -> {
		});
	}

	@Benchmark
	public void annotation() {
		this.bean.run("key", () -> {
		});
	}

}
