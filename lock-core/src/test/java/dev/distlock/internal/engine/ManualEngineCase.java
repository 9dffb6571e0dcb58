package dev.distlock.internal.engine;

import java.time.Duration;

import dev.distlock.internal.store.Mode;
import org.junit.jupiter.api.BeforeEach;

/** A started engine whose clock and store move only when a test moves them. */
abstract class ManualEngineCase {

	static final HoldPolicy POLICY = new HoldPolicy(Duration.ofSeconds(30), Duration.ZERO, null, Mode.EXCLUSIVE);

	final ManualTimer timer = new ManualTimer();

	final ManualStore store = new ManualStore();

	final LockEngine engine = new LockEngine(this.store, this.timer,
			new EngineSettings("me", Duration.ofSeconds(2), Duration.ofMillis(10)));

	@BeforeEach
	void start() {
		this.engine.start();
	}

}
