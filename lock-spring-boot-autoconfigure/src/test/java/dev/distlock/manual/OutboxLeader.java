package dev.distlock.manual;

import dev.distlock.LeaderElection;

import org.springframework.stereotype.Component;

@Component
public class OutboxLeader implements LeaderElection.Listener {

	private final Poller poller;

	public OutboxLeader(LeaderElection election, Poller poller) {
		this.poller = poller;
		election.stand("outbox-poller", this);
	}

	@Override
	public void elected(LeaderElection.Term term) {
		this.poller.start(term);
	}

	@Override
	public void deposed() {
		this.poller.stop();
	}

	public interface Poller {

		// Polls in the background for as long as term.isActive().
		void start(LeaderElection.Term term);

		void stop();

	}

}
