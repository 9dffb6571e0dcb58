package dev.distlock.internal.options;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.BinaryOperator;

import dev.distlock.OnLost;
import dev.distlock.OnUnavailable;
import dev.distlock.internal.store.HoldId;
import org.jspecify.annotations.Nullable;

/**
 * One thing that can be said about a lock. It has the same name in the annotation, the
 * request and the settings, as far as they offer it.
 *
 * @param <T> the type of its value
 */
public final class Option<T> {

	private static final List<Option<?>> ALL = new ArrayList<>();

	public static final Option<Duration> WAIT_TIME = new Option<>("waitTime", null,
			BinaryOperator.maxBy(Duration::compareTo));

	public static final Option<Duration> LEASE_TIME = new Option<>("leaseTime", null);

	public static final Option<Duration> MIN_HOLD_TIME = new Option<>("minHoldTime", Duration.ZERO);

	public static final Option<Boolean> MIN_HOLD_ONLY_ON_SUCCESS = new Option<>("minHoldOnlyOnSuccess", false,
			Boolean::logicalAnd);

	/** Stays unset for no limit. */
	public static final Option<Duration> MAX_HOLD_TIME = new Option<>("maxHoldTime", null);

	public static final Option<Boolean> SHARED = new Option<>("shared", false);

	/** Wins over {@link #SHARED}. */
	public static final Option<Integer> PERMITS = new Option<>("permits", null);

	/** Wins over {@link #PERMITS}, for a write lock or a leader. */
	public static final Option<Boolean> ALWAYS_EXCLUSIVE = new Option<>("alwaysExclusive", false);

	public static final Option<Boolean> FENCED = new Option<>("fenced", false, Boolean::logicalOr);

	public static final Option<Boolean> GUARD_COMMIT = new Option<>("guardCommit", false, Boolean::logicalOr);

	public static final Option<OnLost> ON_LOST = new Option<>("onLost", null,
			(one, other) -> (one == OnLost.LOG || other == OnLost.INTERRUPT) ? other : one);

	public static final Option<OnUnavailable> ON_UNAVAILABLE = new Option<>("onUnavailable", OnUnavailable.THROW,
			(one, other) -> (one == other) ? one : OnUnavailable.THROW);

	public static final Option<Boolean> HOLD_UNTIL_COMMIT = new Option<>("holdUntilCommit", null, Boolean::logicalOr);

	public static final Option<Boolean> FRESH_READS = new Option<>("freshReads", true, Boolean::logicalOr);

	public static final Option<Boolean> REFRESH_ENTITIES = new Option<>("refreshEntities", null, Boolean::logicalOr);

	/** Zero for never. */
	public static final Option<Duration> WARN_AFTER = new Option<>("warnAfter", null);

	/**
	 * Set if the work suspends its caller's transaction: the name of the one that it
	 * begins instead, if it begins any.
	 */
	public static final Option<String> OWN_TRANSACTION = new Option<>("ownTransaction", null);

	/** The marker of a handed-over lease, whose place this one takes. */
	public static final Option<HoldId> RESUMES = new Option<>("resumes", null);

	/** It is taken through another library's interface, whose rules apply. */
	public static final Option<Boolean> ADAPTED = new Option<>("adapted", false);

	/** It stands for leader. */
	public static final Option<Boolean> LEADER = new Option<>("leader", false);

	final int position = ALL.size();

	/** Null if the settings have a default, or if it may stay unset. */
	final @Nullable T builtIn;

	/** Picks the value for a method with several annotations. */
	final BinaryOperator<T> combine;

	private final String name;

	private Option(String name, @Nullable T builtIn) {
		this(name, builtIn, (first, later) -> first);
	}

	private Option(String name, @Nullable T builtIn, BinaryOperator<T> combine) {
		this.name = name;
		this.builtIn = builtIn;
		this.combine = combine;
		ALL.add(this);
	}

	public static List<Option<?>> all() {
		return Collections.unmodifiableList(ALL);
	}

	@Override
	public String toString() {
		return this.name;
	}

}
