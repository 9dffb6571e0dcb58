package dev.distlock.internal.lease;

import java.nio.charset.StandardCharsets;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.Base64;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

import dev.distlock.internal.engine.HoldPolicy;
import dev.distlock.internal.options.LockOptions;
import dev.distlock.internal.options.LockPlan;
import dev.distlock.internal.options.LockPlanner;
import dev.distlock.internal.options.Overrides;
import dev.distlock.internal.options.Purpose;
import dev.distlock.internal.store.HoldId;
import dev.distlock.internal.support.Digests;
import org.jspecify.annotations.Nullable;

/**
 * The text that resumes a handed-over lease: a secret, the lease's options, its name and
 * its key. The store has only a hash of the whole, so a text that was changed matches
 * nothing.
 */
public final class HandOverText {

	private static final Pattern FORM = Pattern
		.compile("1\\.[\\w-]{22}\\.(\\d{1,12})\\.(\\d{1,12})\\.(\\d{0,12})\\.([fn])\\.([\\w-]+)\\.([\\w-]+)");

	private static final SecureRandom RANDOM = new SecureRandom();

	private HandOverText() {
	}

	static String of(LockPlan plan) {
		byte[] secret = new byte[16];
		RANDOM.nextBytes(secret);
		LockOptions options = plan.options();
		HoldPolicy policy = options.policy();
		Duration maxHold = policy.maxHold();
		return String.join(".", "1", encode(secret), Long.toString(policy.lease().toMillis()),
				Long.toString(policy.minHold().toMillis()), (maxHold != null) ? Long.toString(maxHold.toMillis()) : "",
				options.fenced() ? "f" : "n", encode(options.label().getBytes(StandardCharsets.UTF_8)),
				encode(plan.keys().get(0).getBytes(StandardCharsets.UTF_8)));
	}

	/**
	 * Returns the plan that resumes the lease. No message repeats the text, which is a
	 * secret.
	 */
	public static LockPlan parse(@Nullable String handedOver, LockPlanner planner) {
		String text = Objects.requireNonNullElse(handedOver, "").strip();
		Matcher parts = FORM.matcher(text);
		try {
			if (!parts.matches()) {
				throw new IllegalArgumentException("It has another form");
			}
			Overrides call = Overrides.of((set) -> {
				set.purpose = new Purpose.Resume(markerOf(text));
				set.leaseTime = millis(parts.group(1));
				set.minHoldTime = millis(parts.group(2));
				set.maxHoldTime = millis(parts.group(3));
				set.fenced = parts.group(4).equals("f");
			});
			return planner.planExact(decode(parts.group(6)), decode(parts.group(5)), call, false);
		}
		catch (IllegalArgumentException ex) {
			throw new IllegalArgumentException(
					"That text is not from Lease.handOver. Pass its result on whole and unchanged", ex);
		}
	}

	/** The marker has the form of a hold id, so that any version can show and free it. */
	static HoldId markerOf(String text) {
		String hash = Digests.sha256(text);
		return Objects
			.requireNonNull(HoldId.parse("handed-over:" + hash.substring(0, 32) + ":" + hash.substring(32) + ":x"));
	}

	private static @Nullable Duration millis(String digits) {
		return digits.isEmpty() ? null : Duration.ofMillis(Long.parseLong(digits));
	}

	private static String encode(byte[] bytes) {
		return Base64.getUrlEncoder().withoutPadding().encodeToString(bytes);
	}

	private static String decode(String text) {
		return new String(Base64.getUrlDecoder().decode(text), StandardCharsets.UTF_8);
	}

}
