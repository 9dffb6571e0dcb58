package dev.distlock.jvm;

import java.util.List;

import dev.distlock.support.ChildJvm;
import dev.distlock.support.RedisServer;
import dev.distlock.support.Rig;
import dev.distlock.support.Slow;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

import static org.assertj.core.api.Assertions.assertThat;

/**
 * A worker that waits on a future may run queued tasks, which must stay outside its
 * locks.
 */
class ForkJoinTests {

	@AutoClose
	private static final Rig RIG = new Rig();

	private static final RedisServer REDIS = RIG.own(new RedisServer());

	/**
	 * Only the common pool does that, and only with more workers than this machine may
	 * give it.
	 */
	private static final ChildJvm JVM = RIG
		.own(new ChildJvm(List.of("-Djava.util.concurrent.ForkJoinPool.common.parallelism=3", "-cp",
				System.getProperty("java.class.path")), CommonPool.class, REDIS.settings()));

	@ParameterizedTest
	@CsvSource({ "lock, 0 overlaps in 100 calls", "inspect, 0 overlaps in 100 calls", "fan-out, 12 ran",
			"own-wait, 0 overlaps" })
	@Slow
	void tasksOfTheCommonPoolTakeTurns(String scenario, String answer) throws InterruptedException {
		assertThat(JVM.ask(scenario)).startsWith(answer);
	}

}
