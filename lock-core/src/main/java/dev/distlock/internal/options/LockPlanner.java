package dev.distlock.internal.options;

import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;

import dev.distlock.LockKeyResolver;
import dev.distlock.LockRequest;
import dev.distlock.OnLost;
import dev.distlock.OnUnavailable;
import dev.distlock.internal.store.Capabilities;
import dev.distlock.internal.store.Mode;
import dev.distlock.internal.store.Prefixes;
import dev.distlock.internal.support.Durations;
import dev.distlock.internal.support.LogText;
import dev.distlock.internal.support.Misconfiguration;
import org.jspecify.annotations.Nullable;

/** Turns a request into a plan, or refuses it before the store is touched. */
public final class LockPlanner {

	private static final Pattern PUNCTUATION = Pattern.compile("[^\\p{L}\\p{N}]");

	/** Wins over every setting. */
	private static final Overrides LEADER = Overrides.of((set) -> {
		set.purpose = Purpose.Role.LEADER;
		set.waitTime = Durations.FOR_EVER;
		set.minHoldTime = Duration.ZERO;
		set.fenced = true;
		set.guardCommit = false;
		set.onLost = OnLost.LOG;
		set.onUnavailable = OnUnavailable.THROW;
		set.holdUntilCommit = false;
		set.freshReads = false;
		set.warnAfter = Duration.ZERO;
	});

	private static final Overrides NO_WAIT = Overrides.of((set) -> set.waitTime = Duration.ZERO);

	/** Only an annotated method can run without a lease. */
	private static final Overrides NEEDS_LEASE = Overrides.of((set) -> set.onUnavailable = OnUnavailable.THROW);

	private final Overrides defaults;

	private final Map<String, Overrides> named = new HashMap<>();

	/**
	 * For each name that has permits in the settings, whether its first call was a
	 * reader.
	 */
	private final Map<String, Boolean> firstUseReads = new ConcurrentHashMap<>();

	private final LockKeyResolver resolver;

	private final Capabilities store;

	private final Prefixes prefixes;

	private volatile boolean guarded;

	public LockPlanner(Overrides defaults, Map<String, Overrides> named, LockKeyResolver resolver, Capabilities store,
			Prefixes prefixes) {
		this.store = store;
		this.prefixes = prefixes;
		this.defaults = defaults;
		this.resolver = resolver;
		check("distributed-lock", defaults);
		named.forEach((name, settings) -> {
			check("distributed-lock.locks." + name, settings);
			Overrides twin = this.named.put(relaxed(name), settings);
			if (twin != null && !twin.equals(settings)) {
				throw new Misconfiguration("distributed-lock.locks." + name
						+ " differs from another name only in case or punctuation. Rename one", null);
			}
		});
	}

	private void check(String where, Overrides settings) {
		try {
			if (settings.permits() != null && settings.permits() < 1) {
				throw new IllegalArgumentException("permits must be 1 or more");
			}
			resolve(settings.over(this.defaults), null);
		}
		catch (IllegalArgumentException ex) {
			throw new Misconfiguration(where + ": " + ex.getMessage(), ex);
		}
	}

	/** An environment variable cannot spell a name's case or punctuation. */
	private static String relaxed(String name) {
		return PUNCTUATION.matcher(name).replaceAll("").toLowerCase(Locale.ROOT);
	}

	public LockPlan plan(LockRequest request) {
		return plan(request, Overrides.of(request), false);
	}

	/** The given overrides win over the request. */
	public LockPlan plan(LockRequest request, Overrides further) {
		return plan(request, further.over(Overrides.of(request)), false);
	}

	/** For a call that skips its work if the lock is busy. */
	public LockPlan planToSkip(LockRequest request) {
		return plan(request, Overrides.of(request), true);
	}

	private LockPlan plan(LockRequest request, Overrides call, boolean skips) {
		String name = request.getName();
		return new LockPlan(
				request.getKeys().isEmpty() ? List.of(key(null, String.valueOf(name))) : keys(name, request.getKeys()),
				withLease(name, call, skips));
	}

	/** For a key that is final already, and so does not pass the resolver. */
	public LockPlan planExact(String key, String name, Overrides call, boolean skips) {
		return new LockPlan(List.of(KeySet.checked(key)),
				withLease(name, call.with((set) -> set.guardCommit = false), skips));
	}

	private LockOptions withLease(@Nullable String name, Overrides call, boolean skips) {
		LockOptions options = options(name, NEEDS_LEASE.over(call), skips);
		return skips ? options.labelled(options.label(), true) : options;
	}

	/**
	 * Returns a value that is equal for requests of the same keys. It does not call the
	 * application's resolver, whose answer may depend on the thread.
	 */
	public Object identityOf(LockRequest request) {
		boolean nameIsKey = request.getKeys().isEmpty();
		String name = nameIsKey ? null : request.getName();
		List<String> keys = nameIsKey ? List.of(String.valueOf(request.getName())) : request.getKeys();
		return (this.resolver == LockKeyResolver.DEFAULT)
				? keys.stream().map((key) -> this.resolver.resolve(name, key)).toList() : Arrays.asList(name, keys);
	}

	public LockPlan leadership(String name) {
		String key = LockRequest.of(name).getKeys().get(0).strip();
		if (Boolean.TRUE.equals(overNamed(Overrides.NONE, key).guardCommit())) {
			throw new IllegalArgumentException("Leadership " + LogText.of(key)
					+ " belongs to no thread, so its commits cannot be guarded. Remove its guard-commit setting, and use the term's fencing token");
		}
		// The default maximum hold time is left out, since it would end every term.
		Overrides fromDefaults = Overrides.of((set) -> {
			set.leaseTime = this.defaults.leaseTime();
			set.refreshEntities = this.defaults.refreshEntities();
		});
		return new LockPlan(keys(null, List.of(key)), resolve(overNamed(LEADER, key).over(fromDefaults), key));
	}

	/**
	 * Plans the lock that marks a scheduled job as running. No setting applies to it.
	 * @param job the options of the job's own lock
	 */
	public LockPlan runOfJob(String key, LockOptions job, Duration wait) {
		Overrides options = Overrides.of((set) -> {
			set.waitTime = wait;
			set.leaseTime = job.policy().lease();
			set.onUnavailable = job.onUnavailable();
			set.onLost = OnLost.LOG;
			set.freshReads = false;
			set.warnAfter = Duration.ZERO;
		});
		return new LockPlan(List.of(key), resolve(options, "run of " + job.label()));
	}

	/**
	 * Fills in what the call leaves open.
	 * @param tryOnce whether to ignore the default wait time, and try once
	 */
	public LockOptions options(@Nullable String name, Overrides call, boolean tryOnce) {
		Overrides settings = overNamed(call, name);
		LockOptions options = resolve((tryOnce ? settings.over(NO_WAIT) : settings).over(this.defaults), name);
		if (name != null && options.policy().mode().isPermit()) {
			refuseReaderBesideWriter(name, call);
		}
		return options;
	}

	/**
	 * If a name has a reader, its other calls are writers, and a permits setting would
	 * let those writers in together. A call that sets its own permits has asked for
	 * sharing, and so is not a writer.
	 */
	private void refuseReaderBesideWriter(String name, Overrides call) {
		boolean reads = Boolean.TRUE.equals(call.shared());
		boolean writes = !reads && call.permits() == null;
		if ((reads || writes) && overNamed(Overrides.NONE, name).permits() != null
				&& this.firstUseReads.computeIfAbsent(relaxed(name), (first) -> reads) != reads) {
			throw new IllegalArgumentException("Lock " + LogText.of(name)
					+ " has both a reader and a writer, and the setting distributed-lock.locks.<name>.permits gives the writer a permit in place of an exclusive lock. Remove the setting, and set permits on the readers alone");
		}
	}

	private Overrides overNamed(Overrides call, @Nullable String name) {
		Overrides own = (name != null && !this.named.isEmpty()) ? this.named.get(relaxed(name)) : null;
		return (own != null) ? call.over(own) : call;
	}

	private LockOptions resolve(Overrides settings, @Nullable String name) {
		LockOptions options = LockOptions.resolve(settings, (name != null) ? name : "unnamed");
		Mode mode = options.policy().mode();
		if (!mode.isExclusive()) {
			this.store.require(Capabilities.Feature.SHARED_HOLDS);
		}
		if (mode.isPermit() && mode.capacity() > Capabilities.FEW_PERMITS) {
			this.store.require(Capabilities.Feature.MANY_PERMITS);
		}
		if (options.onUnavailable() == OnUnavailable.PROCEED && (options.fenced() || options.guardCommit())) {
			throw new IllegalArgumentException(
					"on-unavailable is proceed, but a method that runs with no lock has no fencing token and no commit guard. Remove proceed, or turn off fenced and guard-commit for this lock");
		}
		if (options.guardCommit()) {
			if (!mode.isExclusive()) {
				throw new IllegalArgumentException(
						"guard-commit needs an exclusive lock: shared holders would roll back each other's commits. Make it exclusive. "
								+ LockOptions.HOW_TO_UNGUARD);
			}
			this.guarded = true;
		}
		return options;
	}

	/**
	 * Whether the settings, or any lock that has been planned, ask for the commit guard.
	 */
	public boolean hasGuardedLocks() {
		return this.guarded;
	}

	public KeySet keys(@Nullable String name) {
		return new KeySet((text) -> key(name, text));
	}

	private List<String> keys(@Nullable String name, List<String> texts) {
		if (texts.size() == 1) {
			return List.of(key(name, texts.get(0)));
		}
		KeySet keys = keys(name);
		texts.forEach(keys::add);
		return keys.toList();
	}

	private String key(@Nullable String name, String text) {
		String key = this.resolver.resolve(name, text);
		if (key == null || key.isBlank()) {
			throw new IllegalArgumentException("The LockKeyResolver gave no text for key " + LogText.of(text));
		}
		if (this.prefixes.hasOwnPrefix(key)) {
			throw new IllegalArgumentException(
					"Lock key " + LogText.of(key) + " is reserved for an adapter's lock. Give the lock a name");
		}
		return KeySet.checked(key);
	}

}
