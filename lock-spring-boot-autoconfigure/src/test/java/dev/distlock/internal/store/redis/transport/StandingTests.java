package dev.distlock.internal.store.redis.transport;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;

import dev.distlock.internal.store.redis.transport.ReplicaCount.Report;
import dev.distlock.internal.store.redis.transport.SentinelView.Master;
import org.junit.jupiter.api.Test;

import static org.assertj.core.api.Assertions.assertThat;

/** When a master that has lost its only replica may go on without it. */
class StandingTests {

	private static final long LOST_MILLIS_AGO = 5000;

	private static SentinelView sentinel(String master, String flags, long masterSilence, long... peerSilences) {
		return new SentinelView(System.nanoTime(),
				Map.of("runid", master, "ip", "host of " + master, "flags", flags, "num-slaves", "1",
						"last-ok-ping-reply", "" + masterSilence),
				LongStream.of(peerSilences).mapToObj((millis) -> Map.of("last-ok-ping-reply", "" + millis)).toList(),
				new Address("localhost", 1));
	}

	private static SentinelView content() {
		return sentinel("m", "master", 500, 500, 500);
	}

	private static Standing standing(SentinelView... views) {
		return SentinelView.standing(Master.NONE.locate("m", List.of(views)), List.of(views), 3);
	}

	private static int requiredAfterTheLoss(SentinelView... views) {
		Standing standing = standing(views);
		return ReplicaCount.UNKNOWN.after(new Report("m", 1, 1), standing, 0)
			.after(new Report("m", 0, 0), standing, 1)
			.after(new Report("m", 0, 0), standing, Duration.ofMillis(LOST_MILLIS_AGO).toNanos())
			.required();
	}

	private static int requiredAtFirstSight(SentinelView... views) {
		return ReplicaCount.UNKNOWN.after(new Report("m", 0, 0), standing(views), 0).required();
	}

	@Test
	void majorityThatHasHeardFromTheMasterSinceLetsItGoOn() {
		assertThat(requiredAfterTheLoss(content(), content(), sentinel("m", "master", 6000, 500, 500))).isZero();
		assertThat(requiredAfterTheLoss(sentinel("m", "master", 500, 500, 60_000))).isZero();
	}

	@Test
	void sentinelsThatStillNameAMasterWhichTheyCannotHearDoNot() {
		SentinelView deaf = sentinel("m", "master", LOST_MILLIS_AGO - 500, 500, 500);
		assertThat(requiredAfterTheLoss(content(), deaf, deaf)).isOne();
	}

	@Test
	void sentinelThatIsCutOffWithTheMasterDoesNot() {
		assertThat(requiredAfterTheLoss(sentinel("m", "master", 500, LOST_MILLIS_AGO, LOST_MILLIS_AGO))).isOne();
		assertThat(requiredAfterTheLoss(sentinel("m", "master", 500))).as("it knows no peers").isOne();
		assertThat(requiredAfterTheLoss()).isOne();
	}

	@Test
	void sentinelsThatGiveOnlyTheAddressMustMostlyBeInReach() {
		SentinelView terse = new SentinelView(System.nanoTime(), Map.of(), List.of(), new Address("localhost", 1));
		assertThat(requiredAfterTheLoss(terse, terse)).isZero();
		assertThat(requiredAfterTheLoss(terse)).isOne();
		assertThat(requiredAtFirstSight(terse)).isOne();
	}

	@Test
	void masterThatCannotGoOnSaysWhy() {
		Standing minority = standing(sentinel("m", "master", 500, 60_000, 60_000));
		assertThat(ReplicaCount.UNKNOWN.after(new Report("m", 0, 0), minority, 0).acks(0).warning())
			.contains("SENTINEL RESET");
	}

	@Test
	void oneSentinelThatLeadsAFailoverOutweighsTheOthers() {
		SentinelView leader = sentinel("m", "master,failover_in_progress", 500, 500, 500);
		assertThat(requiredAfterTheLoss(content(), content(), leader)).isOne();
	}

	@Test
	void replacedMasterNeverGoesOn() {
		SentinelView moved = sentinel("successor", "master", 500, 500, 500);
		assertThat(requiredAfterTheLoss(content(), moved, moved)).isOne();
		assertThat(requiredAtFirstSight(moved)).isOne();
		SentinelView justMoved = sentinel("", "master", 500, 500, 500);
		assertThat(requiredAfterTheLoss(content(), justMoved, justMoved)).isOne();
	}

	@Test
	void promotedMasterStartsFromItsOwnCountBeforeTheFailoverHasEnded() {
		SentinelView leader = sentinel("predecessor", "master,failover_in_progress", 9000, 500, 500);
		assertThat(requiredAtFirstSight(sentinel("", "master", 500, 500, 500), leader)).isZero();
	}

}
