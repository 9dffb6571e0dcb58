package dev.distlock.support;

import java.time.Duration;
import java.util.List;
import java.util.Set;

import dev.distlock.LockRequest;
import dev.distlock.LockTemplate;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.TestInstance;

import org.springframework.context.Lifecycle;

import static dev.distlock.support.Rig.PATIENCE;
import static dev.distlock.support.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;

/** Two instances on one store, which every test must leave empty. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
public abstract class TwoInstancesTestCase {

	public static final Duration SHORT_LEASE = Duration.ofMillis(900);

	public static final LockRequest KEY = LockRequest.of("key").waitTime(PATIENCE);

	public static final LockRequest READ = KEY.shared();

	public static final LockRequest TWO = KEY.permits(2);

	protected Rig rig;

	protected Instance first;

	protected Instance second;

	protected LockTemplate here;

	protected LockTemplate there;

	/** Starts an instance on the store that all instances of this class share. */
	public abstract Instance newInstance(String... settings);

	/** Returns the store's lock and queue keys, with the prefix if it has one. */
	protected abstract Set<String> storedKeys();

	/** Removes a lock behind its holder's back. */
	protected abstract void delete(String key);

	@BeforeAll
	protected void startInstances() {
		this.first = newInstance("distributed-lock.instance-name=first");
		this.second = newInstance("distributed-lock.instance-name=second");
		this.here = this.first.locks();
		this.there = this.second.locks();
		this.here.acquire(KEY).close();
		this.there.acquire(KEY).close();
	}

	@BeforeEach
	protected void newRig() {
		this.rig = new Rig();
	}

	@AfterEach
	protected void nothingIsLeftBehind() throws Exception {
		this.rig.close();
		this.first.awaitIdle();
		this.second.awaitIdle();
		eventually().atMost(Duration.ofSeconds(10)).untilAsserted(() -> assertThat(storedKeys()).isEmpty());
	}

	@AfterAll
	protected void stopInstances() {
		this.first.close();
		this.second.close();
	}

	protected static LockRequest keys(String... keys) {
		return LockRequest.of(List.of(keys)).waitTime(PATIENCE);
	}

}
