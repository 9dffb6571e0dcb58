package dev.distlock.internal.autoconfigure;

import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;

import dev.distlock.OnLost;
import dev.distlock.OnUnavailable;
import dev.distlock.internal.adapter.IntegrationRegistry;
import dev.distlock.internal.adapter.ShedLockProvider;
import dev.distlock.internal.aop.AdviceMode;
import dev.distlock.internal.options.Overrides;
import dev.distlock.internal.sql.Schema;
import dev.distlock.internal.sql.TablePrefix;
import dev.distlock.internal.store.Prefixes;
import dev.distlock.internal.store.redis.transport.Limits;
import dev.distlock.internal.support.Durations;
import dev.distlock.internal.support.LogText;
import org.jspecify.annotations.Nullable;

import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The settings under {@code distributed-lock}.
 *
 * @param store Where locks are kept: in Redis, in the tables of a database, in MongoDB,
 * or in the memory of one instance. Leave it out if there is a LockStore bean.
 * @param keyPrefix Text put before every stored key. May be empty.
 * @param instanceName Name by which others see this instance as a holder. Defaults to the
 * application name, host and process id.
 * @param waitTime How long to wait for a busy lock. 0 tries once.
 * @param leaseTime How long a crashed holder blocks others. Renewed every third of it.
 * @param maxHoldTime When renewal stops and a lock is lost. No limit by default.
 * @param warnAfter When to log a long hold, once, with its thread's stack. 0 turns this
 * off.
 * @param commandTimeout Time limit for one call to the store.
 * @param onLost What a holder is told of a loss: an exception at release, only a log
 * line, or an interrupt as well.
 * @param localHandoff How long after winning a key this instance may pass it among its
 * own callers without asking the store. 0 turns this off.
 * @param holdUntilCommit Whether a lock taken inside a transaction is kept until that
 * completes.
 * @param refreshEntities Whether a newly taken lock refreshes the JPA entities that its
 * thread has loaded before.
 * @param guardCommit Whether a transaction under a lock rolls back if another holder has
 * taken over.
 * @param fleetReports Whether this instance writes its long holds and waits to the store,
 * for the fleet view and for finding deadlocks across instances.
 * @param adviceMode How annotated methods are intercepted: by proxies, or by AspectJ
 * weaving.
 * @param locks Settings for the locks of one name, which win over the defaults.
 */
@ConfigurationProperties(value = "distributed-lock", ignoreUnknownFields = false)
record DistributedLockProperties(@DefaultValue("redis") Store store, @DefaultValue("lock:") String keyPrefix,
		@Nullable String instanceName, @DefaultValue("3s") Duration waitTime, @DefaultValue("30s") Duration leaseTime,
		@Nullable Duration maxHoldTime, @DefaultValue("10m") Duration warnAfter,
		@DefaultValue("2s") Duration commandTimeout, @DefaultValue("throw") OnLost onLost,
		@DefaultValue("10ms") Duration localHandoff, @DefaultValue("true") boolean holdUntilCommit,
		@DefaultValue("true") boolean refreshEntities, @DefaultValue("false") boolean guardCommit,
		@DefaultValue("true") boolean fleetReports, @DefaultValue("proxy") AdviceMode adviceMode,
		@DefaultValue Map<String, Named> locks, @DefaultValue Replicas replicas, @DefaultValue Redlock redlock,
		@DefaultValue Jdbc jdbc, @DefaultValue Adapters adapters, @DefaultValue Web web) {

	DistributedLockProperties {
		keyPrefix = checkedPrefix(keyPrefix);
		instanceName = InstanceNames.checked(instanceName);
		Durations.checked("command-timeout", commandTimeout, Duration.ofMillis(10));
		Durations.checked("local-handoff", localHandoff, Duration.ZERO);
		if (replicas.count() != 0 && replicas.timeoutWithin(commandTimeout).compareTo(commandTimeout) >= 0) {
			throw new IllegalArgumentException(
					"replicas.timeout must be shorter than command-timeout, which includes it");
		}
	}

	private static String checkedPrefix(String typed) {
		// A stray space would put this instance's locks apart from everybody else's.
		String prefix = typed.strip();
		if (!prefix.matches("[^{]*(\\{[^}]+}.*)?")) {
			throw new IllegalArgumentException("key-prefix has an empty or unclosed '{', which would part a lock "
					+ "from its queue in a Cluster. Remove it, or write a whole hash tag such as {locks}:");
		}
		return prefix;
	}

	Prefixes prefixes() {
		Map<String, String> byAdapter = new HashMap<>();
		if (this.adapters.shedlock().enabled()) {
			byAdapter.put(ShedLockProvider.NAMESPACE, this.adapters.shedlock().keyPrefix());
		}
		if (this.adapters.lockRegistry().enabled()) {
			byAdapter.put(IntegrationRegistry.NAMESPACE,
					Objects.requireNonNullElse(this.adapters.lockRegistry().keyPrefix(), this.keyPrefix));
		}
		byAdapter.values().removeIf(this.keyPrefix::equals);
		return new Prefixes(this.keyPrefix, byAdapter);
	}

	Overrides defaults() {
		return Overrides.of((set) -> {
			set.waitTime = this.waitTime;
			set.leaseTime = this.leaseTime;
			set.maxHoldTime = this.maxHoldTime;
			set.warnAfter = this.warnAfter;
			set.onLost = this.onLost;
			set.holdUntilCommit = this.holdUntilCommit;
			set.refreshEntities = this.refreshEntities;
			set.guardCommit = this.guardCommit;
		});
	}

	Map<String, Overrides> named() {
		Map<String, Overrides> named = new LinkedHashMap<>();
		this.locks.forEach((name, lock) -> named.put(name, lock.overrides()));
		return named;
	}

	/** The settings for one name, each null where the default applies. */
	record Named(@Nullable Duration waitTime, @Nullable Duration leaseTime, @Nullable Duration minHoldTime,
			@Nullable Duration maxHoldTime, @Nullable Duration warnAfter, @Nullable Integer permits,
			@Nullable OnLost onLost, @Nullable Boolean holdUntilCommit, @Nullable Boolean freshReads,
			@Nullable Boolean refreshEntities, @Nullable Boolean guardCommit, @Nullable Boolean minHoldOnlyOnSuccess,
			@Nullable OnUnavailable onUnavailable) {

		Overrides overrides() {
			return Overrides.of((set) -> {
				set.waitTime = this.waitTime;
				set.leaseTime = this.leaseTime;
				set.minHoldTime = this.minHoldTime;
				set.maxHoldTime = this.maxHoldTime;
				set.warnAfter = this.warnAfter;
				set.permits = this.permits;
				set.minHoldOnlyOnSuccess = this.minHoldOnlyOnSuccess;
				set.onUnavailable = this.onUnavailable;
				set.freshReads = this.freshReads;
				set.onLost = this.onLost;
				set.holdUntilCommit = this.holdUntilCommit;
				set.refreshEntities = this.refreshEntities;
				set.guardCommit = this.guardCommit;
			});
		}

	}

	/**
	 * Replica acknowledgement.
	 *
	 * @param acks How many replicas must confirm an acquisition, a renewal or a fencing
	 * token before it counts: a number, or "auto" for all that the master has.
	 * @param timeout How long to wait for the replicas. Defaults to half of the command
	 * timeout, and at most one second.
	 */
	record Replicas(@DefaultValue("auto") String acks, @Nullable Duration timeout) {

		private static final Duration LONGEST_DEFAULT = Duration.ofSeconds(1);

		Replicas {
			acks = acks.strip().toLowerCase(Locale.ROOT);
			if (!acks.matches("auto|\\d{1,4}")) {
				throw new IllegalArgumentException(
						"replicas.acks must be auto, or a number that is 0 or more, but is " + LogText.of(acks));
			}
			if (timeout != null) {
				// To Redis, 0 would mean for ever.
				Durations.checked("replicas.timeout", timeout, Duration.ofMillis(1));
			}
		}

		int count() {
			return this.acks.equals("auto") ? Limits.AUTO : Integer.parseInt(this.acks);
		}

		Duration timeoutWithin(Duration commandTimeout) {
			return (this.timeout != null) ? this.timeout
					: Collections.min(List.of(commandTimeout.dividedBy(2), LONGEST_DEFAULT));
		}

	}

	/**
	 * Redlock.
	 *
	 * @param nodes URLs (redis:// or rediss://) of three or more independent servers, of
	 * which a majority must grant each lock.
	 */
	record Redlock(@DefaultValue List<String> nodes) {
	}

	/**
	 * The tables of the SQL store and of the commit guard.
	 *
	 * @param initializeSchema When to create missing tables: in an embedded database,
	 * always or never.
	 * @param tablePrefix Text put before each table's name. May begin with a schema and a
	 * dot.
	 */
	record Jdbc(@DefaultValue("embedded") Schema.Initialization initializeSchema,
			@DefaultValue("distlock_") String tablePrefix) {

		Schema schemaOf(Schema.Part part) {
			return new Schema(part, TablePrefix.parse(this.tablePrefix), this.initializeSchema);
		}

	}

	record Adapters(@DefaultValue Shedlock shedlock, @DefaultValue LockRegistry lockRegistry) {

		/**
		 * The adapter for ShedLock.
		 *
		 * @param enabled Whether to provide a LockProvider bean for ShedLock.
		 * @param keyPrefix Text put before each job's name, in place of the main prefix.
		 */
		record Shedlock(@DefaultValue("false") boolean enabled, @DefaultValue("job-lock:default:") String keyPrefix) {

			Shedlock {
				keyPrefix = checkedPrefix(keyPrefix);
			}

		}

		/**
		 * The adapter for Spring Integration.
		 *
		 * @param enabled Whether to provide a LockRegistry bean for Spring Integration.
		 * @param keyPrefix Text put before the registry's keys. Defaults to the main
		 * prefix.
		 */
		record LockRegistry(@DefaultValue("false") boolean enabled, @Nullable String keyPrefix) {

			LockRegistry {
				keyPrefix = (keyPrefix != null) ? checkedPrefix(keyPrefix) : null;
			}

		}

	}

	/**
	 * Spring MVC and WebFlux.
	 *
	 * @param problemDetails Whether a request that no handler of the application answers
	 * gets a 409 for a busy lock and a 503 for an unavailable one.
	 */
	record Web(@DefaultValue("true") boolean problemDetails) {
	}

	enum Store {

		REDIS, JDBC, MONGODB, MEMORY

	}

}
