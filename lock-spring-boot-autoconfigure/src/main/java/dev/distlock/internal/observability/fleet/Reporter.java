package dev.distlock.internal.observability.fleet;

import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.function.BiPredicate;
import java.util.stream.Stream;

import dev.distlock.FleetView;
import dev.distlock.FleetView.Deadlock;
import dev.distlock.FleetView.HotKey;
import dev.distlock.internal.engine.LockEngine;
import dev.distlock.internal.store.ReportStore;
import dev.distlock.internal.store.ReportStore.Topic;
import dev.distlock.internal.support.Threads;
import org.jspecify.annotations.Nullable;

/** Posts this instance's report once a second, from a start to a stop. */
public final class Reporter {

	private static final System.Logger LOG = System.getLogger(Reporter.class.getName());

	/**
	 * A report of hot keys alone is not posted again until they change, so it must last.
	 */
	private static final Duration HOT_KEYS_LIFE = Duration.ofMinutes(1);

	private final LocalSnapshot local;

	private final @Nullable ReportStore store;

	/** New at each start: two JVMs may be restored from one snapshot. */
	private volatile String author = "";

	private volatile List<Deadlock> deadlocks = List.of();

	private @Nullable Thread thread;

	/** With no report store, it only looks for deadlocks within this instance. */
	public Reporter(LockEngine engine, @Nullable ReportStore store) {
		this.local = new LocalSnapshot(engine);
		this.store = store;
	}

	public synchronized void start() {
		if (this.thread == null) {
			this.author = UUID.randomUUID().toString().replace("-", "");
			this.thread = Threads.named("fleet").newThread(this::run);
			this.thread.start();
		}
	}

	/** The last report is left to expire. */
	public synchronized void stop() {
		if (this.thread != null) {
			this.thread.interrupt();
			Threads.awaitBriefly(this.thread);
			this.thread = null;
		}
	}

	String author() {
		return this.author;
	}

	FleetView report(BiPredicate<String, String> filter) {
		return this.local.take(filter, this.deadlocks);
	}

	private void run() {
		ReportChannel locks = new ReportChannel(this.store, Topic.LOCKS, this.author);
		DeadlockDetector detector = new DeadlockDetector(this.local,
				new ReportChannel(this.store, Topic.BLOCKED, this.author));
		while (true) {
			try {
				TimeUnit.SECONDS.sleep(1);
				this.deadlocks = detector.find();
				if (this.store != null) {
					post(report((name, key) -> true), locks);
				}
			}
			catch (InterruptedException stopped) {
				this.deadlocks = List.of();
				return;
			}
			catch (RuntimeException ex) {
				this.local.engine()
					.log()
					.warn("were left out of a report",
							() -> LOG.log(Level.WARNING, "A report for the fleet view failed", ex));
			}
		}
	}

	private static void post(FleetView report, ReportChannel channel) throws InterruptedException {
		List<HotKey> hot = report.hotKeys().stream().filter((key) -> LocalSnapshot.isNotable(key.waited())).toList();
		if (Stream.concat(report.holds().stream(), report.waits().stream())
			.anyMatch((it) -> LocalSnapshot.isNotable(it.age()))) {
			channel.post(ReportText.of(report), ReportChannel.SHORT_LIFE);
		}
		else {
			channel.post(ReportText.of(new FleetView(List.of(), List.of(), List.of(), hot, false)), HOT_KEYS_LIFE);
		}
	}

}
