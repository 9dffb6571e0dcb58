package dev.distlock.internal.store.redis.transport;

import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;

import dev.distlock.internal.store.StoreException;
import dev.distlock.internal.store.StoreException.Kind;
import dev.distlock.internal.store.redis.transport.Driver.Node;
import dev.distlock.internal.support.TimeLimits;
import org.jspecify.annotations.Nullable;

/** Keeps the {@link ReplicaCount} of one server up to date, in the background. */
final class ReplicaWatch implements Replicas {

	private static final System.Logger LOG = System.getLogger(ReplicaWatch.class.getName());

	private static final Duration PAUSE = Duration.ofSeconds(1);

	/** While a replica is missing, no lock is granted, so the next count is urgent. */
	private static final Duration PAUSE_WHILE_SHORT = Duration.ofMillis(250);

	/** Nothing suggests that this server will ever have a replica. */
	private static final Duration PAUSE_WHILE_ALONE = Duration.ofSeconds(5);

	private final Driver driver;

	private final Node node;

	private final Command.Eval script;

	private final Limits limits;

	private volatile @Nullable Acks acks;

	/** Only the running survey writes this field and the next two. */
	private volatile ReplicaCount count = ReplicaCount.UNKNOWN;

	private volatile boolean replica;

	private volatile boolean acceptsWait;

	/** The latest run of the script. Guarded by this object's monitor. */
	private CompletableFuture<?> survey = CompletableFuture.completedFuture(true);

	/** The script is {@code replicas.lua}, with a key that never exists. */
	ReplicaWatch(Driver driver, Node node, Command.Eval script, Limits limits) {
		this.driver = driver;
		this.node = node;
		this.script = script;
		// A survey may queue behind WAITs for a dead replica. It must outlast them,
		// because only its result can stop further ones.
		this.limits = new Limits(limits.commandTimeout().multipliedBy(2), 0, limits.ackTimeout());
	}

	@Override
	public @Nullable Acks acks() {
		return this.acks;
	}

	@Override
	public CompletableFuture<?> count() {
		CompletableFuture<Boolean> next = new CompletableFuture<>();
		synchronized (this) {
			if (!this.survey.isDone()) {
				return this.survey;
			}
			this.survey = next;
		}
		ask().whenComplete((found, failure) -> {
			if (failure != null) {
				next.completeExceptionally(Failures.beforeAWrite(failure));
				return;
			}
			adopt(found);
			next.complete(true);
		});
		return next;
	}

	/** Counts again and again, for as long as the server is in use. */
	void repeatWhile(BooleanSupplier inUse, Runnable afterwards) {
		if (!inUse.getAsBoolean()) {
			afterwards.run();
			return;
		}
		count()
			.whenComplete((done, failure) -> TimeLimits.after(pause().toNanos(), () -> repeatWhile(inUse, afterwards)));
	}

	/** The next write waits for a new count. */
	void forget() {
		this.acks = null;
	}

	boolean isReplica() {
		return this.replica;
	}

	private Duration pause() {
		if (this.count.isShort()) {
			return PAUSE_WHILE_SHORT;
		}
		boolean alone = this.count.most() == 0 && this.driver.sentinels() == null && !isInACluster();
		return alone ? PAUSE_WHILE_ALONE : PAUSE;
	}

	private boolean isInACluster() {
		return this.driver instanceof ClusterDriver;
	}

	private CompletableFuture<Acks> ask() {
		long askedAt = System.nanoTime();
		// A Cluster node is asked for itself, whichever slots it has.
		List<String> keys = isInACluster() ? List.of() : this.script.keys();
		List<String> accepted = List.of(this.count.master(), Integer.toString(this.count.required()));
		return send(new Command.Eval(this.script.script(), keys, accepted, false))
			.thenApply((reply) -> read(Objects.requireNonNull(reply), askedAt))
			.thenCompose(this::ifWaitIsAccepted);
	}

	/** Applies a reply of {@code replicas.lua} to the count. */
	private Acks read(String reply, long askedAt) {
		long now = System.nanoTime();
		this.replica = reply.equals("replica");
		if (reply.startsWith("refused ")) {
			String reason = "Redis does not tell a script its replicas (" + reply.substring(8).strip()
					+ "). Grant +info and +wait, or set distributed-lock.replicas.acks to a number";
			// As with WAIT, no later error turns the protection off.
			int required = this.count.required();
			return (required == 0) ? Acks.impossible(reason) : new Acks(required, false, reason);
		}
		if (this.replica) {
			this.count = this.count.demoted();
			return this.count.acks(now);
		}
		String[] words = reply.split(" ", -1);
		var report = new ReplicaCount.Report(words[1], Integer.parseInt(words[2]), Integer.parseInt(words[3]));
		long heardAgo = Long.parseLong(words[4]);
		Standing standing = (heardAgo < 0) ? standingAmongSentinels(report.master())
				: new Standing(0, Duration.ofMillis(heardAgo).plusNanos(now - askedAt));
		this.count = this.count.after(report, standing, now);
		return this.count.acks(now);
	}

	private Standing standingAmongSentinels(String master) {
		SentinelWatch sentinels = this.driver.sentinels();
		return (sentinels != null) ? sentinels.standingOf(master) : Standing.UNWITNESSED;
	}

	/** Once a server has accepted WAIT, no later error turns the protection off. */
	private CompletableFuture<Acks> ifWaitIsAccepted(Acks wanted) {
		if (wanted.required() == 0 || this.acceptsWait) {
			return CompletableFuture.completedFuture(wanted);
		}
		return send(new Command.Wait(0, Duration.ZERO)).handle((none, failure) -> {
			if (failure == null) {
				this.acceptsWait = true;
				return wanted;
			}
			String reply = Failures.replyIn(failure);
			if (reply.isEmpty() || StoreException.from(failure).kind() == Kind.NOT_RUN) {
				throw StoreException.from(failure);
			}
			return Acks.impossible("Redis refuses WAIT (" + reply.strip() + "). Grant +wait if it has that command");
		});
	}

	private CompletableFuture<@Nullable String> send(Command command) {
		return new Exchange(this.limits, "", command, (reply) -> false, (driver, node) -> Replicas.NONE)
			.start(CompletableFuture.completedFuture(this.node), false);
	}

	private void adopt(Acks found) {
		Acks last = this.acks;
		this.acks = found;
		if (found.warning() != null && (last == null || !found.warning().equals(last.warning()))) {
			LOG.log(Level.WARNING, found.warning());
		}
	}

}
