package dev.distlock.support;

import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;

import dev.distlock.LeaderElection;

/** Records, in order, what the candidates for the name "leader" are told. */
public final class Electorate {

	private final BlockingQueue<String> events = new LinkedBlockingQueue<>();

	public LeaderElection.Candidacy stand(String who, Instance instance) {
		return instance.bean(LeaderElection.class).stand("leader", new LeaderElection.Listener() {
			@Override
			public void elected(LeaderElection.Term term) {
				Electorate.this.events.add(who + " elected");
			}

			@Override
			public void deposed() {
				Electorate.this.events.add(who + " deposed");
			}
		});
	}

	public String next() throws InterruptedException {
		return this.events.poll(Rig.PATIENCE.toSeconds(), TimeUnit.SECONDS);
	}

}
