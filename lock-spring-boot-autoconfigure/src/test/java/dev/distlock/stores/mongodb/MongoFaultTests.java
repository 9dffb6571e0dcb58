package dev.distlock.stores.mongodb;

import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;

import com.mongodb.MongoException;
import com.mongodb.client.MongoClients;
import dev.distlock.DistributedLock;
import dev.distlock.Lease;
import dev.distlock.LockRequest;
import dev.distlock.LockTemplate;
import dev.distlock.LockUnavailableException;
import dev.distlock.OnUnavailable;
import dev.distlock.internal.store.Inspector;
import dev.distlock.mongodb.MongoLockStore;
import dev.distlock.support.Instance;
import dev.distlock.support.MongoBeans;
import dev.distlock.support.MongoServers;
import dev.distlock.support.MongoServers.Member;
import dev.distlock.support.Rig;
import dev.distlock.support.Slow;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

import static dev.distlock.support.Rig.PATIENCE;
import static dev.distlock.support.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

/** MongoDB that does not replicate, hangs, is down, or refuses the login. */
@Slow
class MongoFaultTests {

	private static final long LIFE = TimeUnit.MINUTES.toMicros(10);

	@AutoClose
	private final Rig rig = new Rig();

	@Test
	void writeDoesNotCountWhileOnlyThePrimaryHasIt() throws Exception {
		MongoServers set = this.rig.own(MongoServers.replicaSet(3, Duration.ofSeconds(20)));
		MongoLockStore store = new MongoLockStore(
				this.rig.own(MongoClients.create(set.newDatabase() + "&w=1&readPreference=secondary")), "shop",
				Duration.ofSeconds(1));
		eventually().ignoreExceptions().until(() -> store.insert("old", "value", LIFE) || store.read("old") != null);
		List<Member> secondaries = set.secondaries();
		secondaries.forEach((secondary) -> secondary.setReplicating(false));
		assertThatExceptionOfType(MongoException.class).isThrownBy(() -> store.insert("new", "value", LIFE))
			.matches((failure) -> !store.isOutage(failure), "no outage");
		assertThat(store.read("new")).as("what the primary has").isNotNull();
		assertThatExceptionOfType(MongoException.class).isThrownBy(() -> store.extendIfEqual("new", "value", 1));
		secondaries.forEach((secondary) -> secondary.setReplicating(true));
		eventually().ignoreExceptions().until(() -> store.extendIfEqual("new", "value", 1));
	}

	/**
	 * The leases of the chaos run are shorter than an election, and so cannot show this.
	 */
	@Test
	void heldLockOutlastsItsPrimary() {
		MongoServers set = this.rig.own(MongoServers.replicaSet(3, Duration.ofSeconds(5)));
		List<String> settings = MongoBeans.settings(set.newDatabase() + "&w=1");
		LockTemplate here = this.rig.start(settings, MongoBeans.class).locks();
		LockTemplate there = this.rig.start(settings, MongoBeans.class).locks();
		LockRequest key = LockRequest.of("key").fenced().leaseTime(Duration.ofMinutes(10)).waitTime(PATIENCE);
		Lease held = here.acquire(key);
		Member killed = set.primary();
		killed.kill();
		set.primary(killed);
		assertThat(eventually().ignoreException(LockUnavailableException.class)
			.until(() -> there.tryAcquire(key, Duration.ZERO), Objects::nonNull)).isEmpty();
		long token = held.fencingToken();
		held.close();
		assertThat(there.<Long, RuntimeException>execute(key, Lease::fencingToken)).isGreaterThan(token);
	}

	@Test
	void callToAServerThatHangsEndsByItself() {
		MongoServers server = this.rig.own(MongoServers.standalone());
		MongoLockStore store = new MongoLockStore(this.rig.own(MongoClients.create(server.newDatabase())), "shop",
				Duration.ofSeconds(1));
		eventually().ignoreExceptions().until(() -> store.read("key") == null);
		server.primary().freeze();
		assertThat(this.rig.async(() -> store.read("key"))).failsWithin(PATIENCE)
			.withThrowableThat()
			.withCauseInstanceOf(MongoException.class);
	}

	@Test
	void methodProceedsWhileTheServerIsDownButNotForAWrongPassword() {
		MongoServers server = this.rig.own(MongoServers.standalone());
		String uri = server.newDatabase();
		Instance refused = this.rig.start(
				MongoBeans.settings(uri.replace("//", "//shop:wrong@"), "distributed-lock.command-timeout=20s"),
				MongoBeans.class, Job.class);
		assertThatExceptionOfType(LockUnavailableException.class).isThrownBy(refused.bean(Job.class)::run)
			.withMessageContaining("authenticating");
		refused.close();

		Member member = server.primary();
		member.kill();
		Instance app = this.rig.start(MongoBeans.settings(uri), MongoBeans.class, Job.class);
		assertThat(app.bean(Job.class).run()).isEqualTo("ran");
		assertThat(app.bean(Inspector.class).quorum().join().answering()).isZero();
		member.start();
		eventually().until(() -> app.bean(Inspector.class).quorum().join().answering() == 1);
		eventually().ignoreExceptions().until(() -> app.locks().execute("key", Lease::isHeld));
	}

	static class Job {

		@DistributedLock(name = "job", waitTime = "0", onUnavailable = OnUnavailable.PROCEED)
		String run() {
			return "ran";
		}

	}

}
