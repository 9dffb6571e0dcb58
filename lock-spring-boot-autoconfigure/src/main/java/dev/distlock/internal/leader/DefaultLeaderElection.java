package dev.distlock.internal.leader;

import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadFactory;

import dev.distlock.LeaderElection;
import dev.distlock.internal.lease.Acquirer;
import dev.distlock.internal.options.LockPlanner;
import dev.distlock.internal.support.Threads;
import dev.distlock.internal.support.Waits;

import org.springframework.context.SmartLifecycle;

/**
 * Keeps candidates standing while the application runs. It is among the first to stop.
 */
public final class DefaultLeaderElection implements LeaderElection, SmartLifecycle {

	private final Set<Candidate> candidates = ConcurrentHashMap.newKeySet();

	private final ThreadFactory threads = Threads.named("leader");

	private final LockPlanner planner;

	private final Acquirer acquirer;

	/** Guarded by this object's monitor. */
	private boolean running;

	public DefaultLeaderElection(LockPlanner planner, Acquirer acquirer) {
		this.planner = planner;
		this.acquirer = acquirer;
	}

	@Override
	public Candidacy stand(String name, Listener listener) {
		Candidate candidate = new Candidate(this.acquirer, this.planner.leadership(name),
				Objects.requireNonNull(listener, "listener"), this.candidates::remove);
		synchronized (this) {
			this.candidates.add(candidate);
			if (this.running) {
				candidate.start(this.threads);
			}
		}
		return candidate;
	}

	@Override
	public synchronized void start() {
		this.running = true;
		this.candidates.forEach((candidate) -> candidate.start(this.threads));
	}

	@Override
	public void stop() {
		Waits.join(stopAll());
	}

	@Override
	public void stop(Runnable callback) {
		stopAll().thenRun(callback);
	}

	private synchronized CompletableFuture<?> stopAll() {
		this.running = false;
		return CompletableFuture.allOf(this.candidates.stream()
			.map((candidate) -> ShutdownWait.of(candidate.stop(), (shutdown) -> shutdown.blocks(candidate.thread())))
			.toArray(CompletableFuture[]::new));
	}

	@Override
	public synchronized boolean isRunning() {
		return this.running;
	}

}
