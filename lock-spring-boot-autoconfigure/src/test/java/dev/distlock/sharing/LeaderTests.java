package dev.distlock.sharing;

import java.util.List;

import dev.distlock.LeaderElection;
import dev.distlock.support.Electorate;
import dev.distlock.support.InMemoryTestCase;
import org.junit.jupiter.api.Test;

import static org.assertj.core.api.Assertions.assertThat;

/** Leadership between two candidates. */
class LeaderTests extends InMemoryTestCase {

	@Test
	void leadershipPassesOnAStepDownAndOnAWithdrawal() throws Exception {
		Electorate votes = new Electorate();
		LeaderElection.Candidacy one = votes.stand("one", this.first);
		assertThat(votes.next()).isEqualTo("one elected");
		LeaderElection.Candidacy two = votes.stand("two", this.second);
		this.second.awaitWaiters(1);
		LeaderElection.Term firstTerm = one.term().orElseThrow();
		firstTerm.stepDown();
		assertThat(List.of(votes.next(), votes.next())).containsExactly("one deposed", "two elected");
		assertThat(one.isLeader()).isFalse();
		assertThat(two.term().orElseThrow().fencingToken()).isGreaterThan(firstTerm.fencingToken());
		two.close();
		assertThat(List.of(votes.next(), votes.next())).containsExactly("two deposed", "one elected");
		firstTerm.stepDown();
		assertThat(one.isLeader()).isTrue();
		one.close();
	}

}
