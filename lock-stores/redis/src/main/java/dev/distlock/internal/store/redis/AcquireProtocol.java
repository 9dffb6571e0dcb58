package dev.distlock.internal.store.redis;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;

import dev.distlock.internal.store.AcquireOptions;
import dev.distlock.internal.store.AcquireResult;
import dev.distlock.internal.store.HoldId;
import dev.distlock.internal.store.redis.transport.Command;
import org.jspecify.annotations.Nullable;

import static dev.distlock.internal.store.redis.Scripts.millis;

/**
 * Takes a key with the cheapest command that will do. A first try for an exclusive hold
 * is {@code SET NX PX}, or {@code take.lua} for several keys. Everything else, and
 * whatever those two are refused, goes to {@code join.lua}.
 */
final class AcquireProtocol {

	private static final long HEARTBEAT_MILLIS = 500;

	private static final long REST_MILLIS_PER_KEY = 2;

	private static final long LONGEST_REST_MILLIS = 60_000;

	private final Connections connections;

	private final Scripts scripts;

	private final KeyLayout layout;

	private final Batch heartbeats;

	/** Null before the start, and on a Redlock node. */
	private volatile @Nullable WakeChannel wakeUps;

	AcquireProtocol(Connections connections, Scripts scripts, KeyLayout layout, Sharding sharding) {
		this.connections = connections;
		this.scripts = scripts;
		this.layout = layout;
		this.heartbeats = new Batch(scripts, sharding, Script.JOIN);
	}

	void relyOn(WakeChannel wakeUps) {
		this.wakeUps = wakeUps;
	}

	CompletableFuture<AcquireResult> acquire(String key, HoldId id, Duration lease, AcquireOptions options,
			boolean mayBlock) {
		boolean maySkipQueue = options.firstTry() && id.mode().isExclusive();
		if (maySkipQueue && !options.further().isEmpty()) {
			return takeTogether(key, id, lease, options);
		}
		if (!maySkipQueue || options.fenced()) {
			return join(key, id, lease, options);
		}
		String lock = this.layout.lock(key);
		CompletableFuture<@Nullable String> set = this.connections.current()
			.send(lock, new Command.SetIfAbsent(lock, id.text(), lease), (reply) -> true, mayBlock);
		if (set.isCompletedExceptionally() && Thread.currentThread().isInterrupted()) {
			// The interrupt cost us the reply, which the key's other waiters need too.
			set = CompletableFuture.completedFuture(null);
		}
		// A refused SET may have run twice and found its own value. The script can tell.
		return set.thenCompose((taken) -> (taken != null) ? CompletableFuture.completedFuture(AcquireResult.WON)
				: Scripts.afterAWrite(join(key, id, lease, options)));
	}

	private CompletableFuture<AcquireResult> takeTogether(String key, HoldId id, Duration lease,
			AcquireOptions options) {
		List<String> locks = new ArrayList<>(List.of(this.layout.lock(key)));
		List<String> arguments = new ArrayList<>(List.of(millis(lease), id.text()));
		for (AcquireOptions.Further further : options.further()) {
			locks.add(this.layout.lock(further.key()));
			arguments.add(further.id().text());
		}
		return Scripts.ifRefused(this.scripts.send(Script.TAKE, Script.TAKE.lua(), locks, arguments, false), "no")
			.thenCompose((taken) -> Script.TAKE.grants(taken)
					? CompletableFuture.completedFuture(new AcquireResult.Won(Integer.parseInt(taken) - 1, 0))
					: join(key, id, lease, options));
	}

	private CompletableFuture<AcquireResult> join(String key, HoldId id, Duration lease, AcquireOptions options) {
		// Read before sending: a subscription that starts later can miss the wake-up.
		WakeChannel channel = this.wakeUps;
		boolean willBeWoken = channel != null && channel.isReliable();
		long rest = restMillis(options, channel != null && channel.isSubscribed());
		return sendJoin(key, id, lease, options, rest).thenApply((reply) -> {
			String[] parts = reply.split(" ", 3);
			if (parts[0].equals("busy")) {
				return refusal(Long.parseLong(parts[1]), parts[2], willBeWoken, rest, options.queue());
			}
			if (parts[0].equals("claimed") && !options.firstTry() && channel != null) {
				channel.expectWakeUp();
			}
			return new AcquireResult.Won(Integer.parseInt(parts[1]), Long.parseLong(parts[2]));
		});
	}

	/**
	 * Returns how long a refused waiter may go without asking: longer for each key that
	 * this instance awaits, so that its polls cost Redis about the same for any number of
	 * keys. The time is random, so that waiters that came together do not poll together.
	 * A key that has just woken its waiter is changing hands, and gets no rest.
	 * @param subscribed if not, only a poll can claim a key in the second that it is
	 * kept. A missed wake-up does not count: in a crowd, those polls would delay more
	 */
	private static long restMillis(AcquireOptions options, boolean subscribed) {
		if (!options.firstTry() && !options.routine()) {
			return 0;
		}
		long most = Math.min(REST_MILLIS_PER_KEY * options.awaitedKeys(), LONGEST_REST_MILLIS);
		long rest = ThreadLocalRandom.current().nextLong(most / 2, most + 1);
		return (subscribed || !options.queue()) ? rest : Math.min(rest, HEARTBEAT_MILLIS);
	}

	private CompletableFuture<String> sendJoin(String key, HoldId id, Duration lease, AcquireOptions options,
			long rest) {
		String nextPoll = options.queue() ? Long.toString(Math.max(HEARTBEAT_MILLIS, rest)) : "once";
		List<String> keys = this.layout.lockAndQueue(key);
		List<String> arguments = new ArrayList<>(
				List.of(this.layout.channelPrefix(), id.text(), millis(lease), nextPoll));
		if (options.routine() && options.further().isEmpty()) {
			return this.heartbeats.runSoon(new Batch.Run(key, keys, arguments));
		}
		if (id.mode().isPermit()) {
			options.further().forEach((further) -> arguments.add(further.id().text()));
		}
		return this.scripts.withQueue(Script.JOIN,
				options.fenced() ? List.of(keys.get(0), keys.get(1), this.layout.counter(key)) : keys, arguments,
				false);
	}

	/**
	 * A waiter polls quickly unless it will be woken. Another library's release sends no
	 * wake-up.
	 */
	private static AcquireResult refusal(long millisLeft, String stored, boolean willBeWoken, long rest,
			boolean queued) {
		HoldId holder = HoldId.parse(stored);
		long poll = (willBeWoken && holder != null) ? Math.max(HEARTBEAT_MILLIS, rest)
				: ThreadLocalRandom.current().nextLong(10, 50);
		long untilFree = (millisLeft < 0) ? Long.MAX_VALUE : millisLeft + 1;
		return new AcquireResult.Refused((holder != null) ? holder.instanceName() : null,
				Duration.ofMillis(Math.min(poll, untilFree)),
				Duration.ofMillis(Math.min(Math.max(poll, rest), untilFree)), queued, stored.hashCode());
	}

}
