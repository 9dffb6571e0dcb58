package dev.distlock.jvm;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

import dev.distlock.support.ChildJvm;
import dev.distlock.support.RedisServer;
import dev.distlock.support.Rig;
import dev.distlock.support.Slow;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.JRE;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

import static org.assertj.core.api.Assertions.assertThat;

/** What needs a JVM of its own: an agent, another class path or another Java. */
class JvmTests {

	private static final List<String> CLASS_PATH = List
		.of(System.getProperty("java.class.path").split(File.pathSeparator, -1));

	@AutoClose
	private final Rig rig = new Rig();

	private final RedisServer redis = this.rig.own(new RedisServer());

	@ParameterizedTest
	@CsvSource({ "aspectj,Woven,[composed private] [static twice] [deferred] [async]", "proxy,Proxied,[once]" })
	@Slow
	void loadTimeWeavingLocksSelfCallsButNeverTwice(String mode, String bean, String held) throws Exception {
		assertThat(run(weaver(), CLASS_PATH, Weaving.class, "distributed-lock.advice-mode=" + mode, "bean=" + bean))
			.isEqualTo(held);
	}

	@ParameterizedTest
	@CsvSource({ "FailingPublisher,FAILED", "WovenAsync,a woven @Async moves it" })
	@Slow
	void wovenJobIsFollowedToItsEndOrRefused(String job, String answer) throws Exception {
		assertThat(run(weaver(), CLASS_PATH, LoneJob.class, "distributed-lock.advice-mode=aspectj", "job=" + job))
			.contains(answer);
	}

	private static List<String> weaver() {
		return List.of("-javaagent:" + jar("aspectjweaver"),
				"-Dorg.aspectj.weaver.loadtime.configuration=META-INF/aop.xml;weave-only-the-fixture.xml");
	}

	@Test
	@Slow
	void compileTimeWeavingLocksSelfCalls(@TempDir Path directory) throws Exception {
		assertThat(runWovenWith("-aspectpath", Path.of("target/classes"), directory))
			.isEqualTo("[composed private] [static twice] [deferred] [async]");
	}

	@Test
	@Slow
	void classCompiledOnlyWithAnotherAspectIsRefused(@TempDir Path directory) throws Exception {
		Path aspect = Files.writeString(directory.resolve("Other.aj"),
				"public aspect Other { before(): execution(* *..*Woven.*(..)) { thisJoinPoint.toString(); } }");
		assertThat(runWovenWith("-sourceroots", aspect.getParent(), directory)).contains("is not woven");
	}

	private String runWovenWith(String option, Path aspects, Path directory) throws Exception {
		String file = Weaving.Woven.class.getName().replace('.', '/') + ".class";
		Path copy = directory.resolve("in").resolve(file);
		Files.createDirectories(copy.getParent());
		Files.copy(Path.of("target/test-classes", file), copy);
		String out = directory.resolve("out").toString();
		List<String> errors = new ArrayList<>();
		org.aspectj.tools.ajc.Main.bareMain(
				new String[] { "-17", "-Xlint:ignore", "-inpath", directory.resolve("in").toString(), option,
						aspects.toString(), "-d", out, "-cp", String.join(File.pathSeparator, CLASS_PATH) },
				false, errors, errors, null, null, null);
		assertThat(errors).isEmpty();
		return run(List.of(), Stream.concat(Stream.of(out), CLASS_PATH.stream()).toList(), Weaving.class,
				"distributed-lock.advice-mode=aspectj", "bean=Woven");
	}

	@ParameterizedTest
	@ValueSource(strings = { "lettuce", "jedis" })
	@Slow
	void blockHoundFindsNoBlockedEventLoop(String client) throws Exception {
		assertThat(run(List.of("-XX:+AllowRedefinitionToAddDeleteMethods"), CLASS_PATH, EventLoops.class,
				"spring.data.redis.client-type=" + client))
			.isEqualTo("2000 calls, blocked in [java.lang.Thread.sleep]");
	}

	@Test
	@Slow
	void applicationWithNoOptionalLibraryStartsAndLocks() throws Exception {
		List<String> bare = CLASS_PATH.stream()
			.filter((entry) -> !Path.of(entry)
				.getFileName()
				.toString()
				.matches(
						"(reactor|reactive|rxjava|kotlin|blockhound|lettuce|netty|hibernate|h2|tomcat|jakarta.(servlet|persistence)"
								+ "|micrometer-core|spring-(jdbc|orm|web|data-jpa|boot-(actuator|health|micrometer|reactor|netty))).*"))
			.toList();
		assertThat(bare).hasSizeLessThan(CLASS_PATH.size() - 15);
		assertThat(run(List.of(), bare, Weaving.class, "bean=Proxied")).isEqualTo("[once]");
		assertThat(run(List.of(), bare, LoneJob.class, "job=Blocking")).isEqualTo("SUCCEEDED");
		assertThat(run(List.of(), bare, LoneJob.class, "job=FailingFuture")).isEqualTo("FAILED");
	}

	@Test
	@EnabledForJreRange(min = JRE.JAVA_21)
	void fiveThousandVirtualThreadsOnTwoCarriersAllFinish() throws Exception {
		assertThat(
				run(List.of("-Djdk.virtualThreadScheduler.parallelism=2", "-Djdk.virtualThreadScheduler.maxPoolSize=2"),
						CLASS_PATH, VirtualThreads.class))
			.isEqualTo("5000");
	}

	private String run(List<String> options, List<String> classPath, Class<?> main, String... settings)
			throws InterruptedException {
		return this.rig
			.own(new ChildJvm(Rig.with(options, "-cp", String.join(File.pathSeparator, classPath)), main,
					Rig.with(this.redis.settings(), settings)))
			.next();
	}

	private static String jar(String name) {
		return CLASS_PATH.stream().filter((entry) -> entry.contains(name)).findFirst().orElseThrow();
	}

}
