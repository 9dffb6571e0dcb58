package dev.distlock.stores.redis;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;

import dev.distlock.internal.store.StoreException;
import dev.distlock.internal.store.StoreException.Kind;
import dev.distlock.internal.store.redis.transport.Command;
import dev.distlock.internal.store.redis.transport.Limits;
import dev.distlock.internal.store.redis.transport.Transport;
import dev.distlock.internal.store.redis.transport.jedis.JedisDrivers;
import dev.distlock.internal.store.redis.transport.lettuce.LettuceDrivers;
import dev.distlock.support.Cluster;
import dev.distlock.support.FaultTestCase;
import dev.distlock.support.FirstClientOnly;
import dev.distlock.support.RedisServer;
import dev.distlock.support.Relay;
import dev.distlock.support.Slow;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import redis.clients.jedis.args.ClientType;
import redis.clients.jedis.params.ClientKillParams;

import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.core.script.RedisScript;

import static dev.distlock.support.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

/** Which WAIT confirms which write, and what the others may hold up. */
class WaitTests extends FaultTestCase {

	private static final RedisScript<String> WRITE_AND_ECHO = RedisScript
		.of("redis.call('INCR', KEYS[1]) return ARGV[1]", String.class);

	private static final Duration BRIEF = Duration.ofMillis(300);

	/** Even a tenth of it outlasts any test. */
	private static final Duration ENDLESS = Duration.ofHours(1);

	private Transport open(List<String> server, Duration ackTimeout) {
		// By default the application would try a WAIT of its own, which tests would
		// count.
		RedisConnectionFactory factory = start(server, "distributed-lock.replicas.acks=0")
			.bean(RedisConnectionFactory.class);
		Limits limits = new Limits(ENDLESS.multipliedBy(2), 1, ackTimeout);
		Runnable unwatched = () -> {
		};
		Transport transport = new Transport(
				() -> CLIENT.equals("jedis") ? JedisDrivers.open(factory, limits.commandTimeout(), unwatched)
						: LettuceDrivers.open(factory, limits.commandTimeout(), unwatched),
				limits, echo("A fixed number of replicas is never counted"));
		this.rig.<AutoCloseable>own(transport::close);
		eventually().ignoreExceptions().until(() -> write(transport, "yes").join() != null);
		return transport;
	}

	private static CompletableFuture<String> write(Transport transport, String reply) {
		return transport.send("key", echo(reply), (text) -> !text.startsWith("busy"), false);
	}

	/** Its grant is not foreseen, so its WAIT follows its reply. */
	private static CompletableFuture<String> writeWithLateWait(Transport transport) {
		return transport.send("key", echo("won"), "won"::equals, false);
	}

	private static Command.Eval echo(String reply) {
		return new Command.Eval(WRITE_AND_ECHO, List.of("key"), List.of(reply), false);
	}

	private static Kind failureOf(CompletableFuture<String> write) {
		return write.handle((reply, failure) -> (failure != null) ? StoreException.from(failure).kind() : null).join();
	}

	/** Any WAIT but one behind a new write then succeeds. */
	private static void freezeOnceInStep(RedisServer master, RedisServer replica) {
		eventually().until(() -> master.call((it) -> it.info("replication"))
			.matches("(?s).*,offset=(\\d+),.*master_repl_offset:\\1\\s.*"));
		replica.freeze();
	}

	@Test
	@Slow
	void redirectedWriteIsConfirmedOnlyWhereItRan() {
		Cluster cluster = this.rig.own(new Cluster(true));
		Transport transport = open(cluster.settings(), BRIEF);
		Cluster.Migration migration = cluster.migrate("key");
		migration.moveKeys();
		eventually().ignoreExceptions().until(() -> write(transport, "yes").join() != null);
		cluster.replicaOf(migration.target()).freeze();
		assertThat(failureOf(write(transport, "yes"))).isEqualTo(Kind.UNCONFIRMED);
		assertThat(migration.source().errors("ASK")).isPositive();
		migration.finish();
		assertThat(failureOf(write(transport, "yes"))).isEqualTo(Kind.UNCONFIRMED);
	}

	@Nested
	class OnOneMaster {

		private final RedisServer master = WaitTests.this.rig
			.own(new RedisServer("repl-diskless-sync-delay 0", "repl-ping-replica-period 3600"));

		private final RedisServer replica = WaitTests.this.rig
			.own(new RedisServer("replicaof 127.0.0.1 " + this.master.port()));

		@BeforeEach
		void awaitReplica() {
			eventually().until(() -> this.master.call((it) -> it.info("replication")).contains("state=online"));
		}

		@Test
		void waitBehindAnUnknownScriptDoesNotConfirmItsRetry() {
			Transport transport = open(this.master.settings(), BRIEF);
			this.master.call((it) -> it.scriptFlush());
			freezeOnceInStep(this.master, this.replica);
			assertThat(failureOf(write(transport, "yes"))).isEqualTo(Kind.UNCONFIRMED);
		}

		@Test
		void writeIsNotConfirmedOnANewConnection() {
			Transport transport = open(this.master.settings(), ENDLESS);
			freezeOnceInStep(this.master, this.replica);
			long before = this.master.calls("wait");
			CompletableFuture<String> write = write(transport, "yes");
			eventually().until(() -> this.master.blocked() == 1);
			this.master.call((it) -> it.clientKill(new ClientKillParams().type(ClientType.NORMAL)));
			assertThat(failureOf(write)).isEqualTo(Kind.UNKNOWN);
			assertThat(this.master.calls("wait")).isEqualTo(before + 1);
		}

		@Test
		void replyThatGrantsNothingOvertakesItsWaitAndLeavesTheConnectionInStep() {
			Transport transport = open(this.master.settings(), ENDLESS);
			this.replica.freeze();
			assertThat(write(transport, "busy").join()).isEqualTo("busy");
			eventually().until(() -> this.master.blocked() == 1);
			this.replica.thaw();
			eventually().until(() -> this.master.blocked() == 0);
			IntStream.range(0, 20)
				.mapToObj((i) -> ((i % 2 == 0) ? "busy " : "won ") + i)
				.forEach((reply) -> assertThat(write(transport, reply).join()).isEqualTo(reply));
		}

		@Test
		void replicaThatMissesTheEarlyWaitHasTheRestOfTheTime() {
			Transport transport = open(this.master.settings(), Duration.ofSeconds(10));
			long before = this.master.calls("wait");
			this.replica.freeze();
			CompletableFuture<String> write = write(transport, "yes");
			eventually().until(() -> this.master.calls("wait") == before + 2);
			assertThat(write).isNotDone();
			this.replica.thaw();
			assertThat(write.join()).isEqualTo("yes");
		}

		@Test
		void answeredWaitDoesNotConfirmALaterWrite() {
			Transport transport = open(this.master.settings(), BRIEF);
			eventually().ignoreExceptions().until(() -> writeWithLateWait(transport).join() != null);
			this.replica.freeze();
			assertThat(failureOf(writeWithLateWait(transport))).isEqualTo(Kind.UNCONFIRMED);
		}

		@Test
		@FirstClientOnly
		void noEarlyWaitQueuesBehindALateOne() {
			assumeTrue(CLIENT.equals("lettuce"), "Jedis does not share a connection");
			Transport transport = open(this.master.settings(), ENDLESS);
			long before = this.master.calls("wait");
			this.replica.freeze();
			CompletableFuture<String> first = writeWithLateWait(transport);
			eventually().until(() -> this.master.blocked() == 1);
			CompletableFuture<String> second = write(transport, "busy");
			this.replica.thaw();
			assertThat(List.of(first.join(), second.join())).containsExactly("won", "busy");
			assertThat(write(transport, "yes").join()).isEqualTo("yes");
			assertThat(this.master.calls("wait")).isEqualTo(before + 2);
		}

		@Test
		void timeLimitOfAFewMillisecondsDoesNotBecomeEndless() {
			Transport transport = open(this.master.settings(), Duration.ofMillis(9));
			this.replica.freeze();
			assertThat(failureOf(write(transport, "yes"))).isEqualTo(Kind.UNCONFIRMED);
		}

		@Test
		void callerThatMayBlockIsConfirmedToo() {
			Transport transport = open(this.master.settings(), ENDLESS);
			long before = this.master.calls("wait");
			assertThat(transport.send("key", echo("yes"), "yes"::equals, true).join()).isEqualTo("yes");
			assertThat(this.master.calls("wait")).isEqualTo(before + 1);
		}

		@Test
		void waitsDoNotPileUpWhileTheReplicaIsGoneAndComeEarlyAgainOnceItIsBack() {
			Relay relay = WaitTests.this.rig.own(new Relay(this.master.port()));
			Transport transport = open(relay.settings(), BRIEF);
			long before = this.master.calls("wait");
			this.replica.freeze();
			List<CompletableFuture<String>> burst = IntStream.range(0, 100)
				.mapToObj((i) -> write(transport, "busy " + i))
				.toList();
			IntStream.range(0, 100).forEach((i) -> assertThat(burst.get(i).join()).isEqualTo("busy " + i));
			assertThat(failureOf(write(transport, "yes"))).isEqualTo(Kind.UNCONFIRMED);
			long stalled = this.master.calls("wait");
			// Four early ones, and up to two for the last write.
			assertThat(stalled - before).isLessThanOrEqualTo(4 + 2);
			IntStream.range(0, 20).forEach((i) -> write(transport, "busy").join());
			assertThat(this.master.calls("wait")).isEqualTo(stalled);

			this.replica.thaw();
			eventually().ignoreExceptions().until(() -> write(transport, "yes").join() != null);
			long healed = this.master.calls("wait");
			relay.holdReplies();
			CompletableFuture<String> write = write(transport, "yes");
			eventually().until(() -> this.master.calls("wait") > healed);
			relay.heal();
			assertThat(write.join()).isEqualTo("yes");
		}

	}

}
