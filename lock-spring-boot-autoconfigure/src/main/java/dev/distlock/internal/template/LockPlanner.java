package dev.distlock.internal.template;

import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;

import dev.distlock.LockKeyResolver;
import dev.distlock.LockRequest;
import dev.distlock.internal.store.Token;
import dev.distlock.internal.support.Misconfiguration;
import dev.distlock.internal.support.Printable;
import dev.distlock.internal.support.Warnings;
import org.jspecify.annotations.Nullable;

import org.springframework.util.Assert;
import org.springframework.util.StringUtils;

/** Turns a request into a plan, or refuses it before Redis is touched. */
public final class LockPlanner {

	private static final int MAX_KEY_BYTES = 1024;

	private static final Pattern PUNCTUATION = Pattern.compile("[^\\p{L}\\p{N}]");

	private final LockSettings defaults;

	private final Map<String, LockSettings> named = new HashMap<>();

	/**
	 * For each name that has permits in the settings, whether its first use was a reader.
	 */
	private final Map<String, Boolean> firstUse = new ConcurrentHashMap<>();

	private final Warnings warnings = new Warnings();

	private final LockKeyResolver resolver;

	private final boolean redlock;

	public LockPlanner(LockSettings defaults, Map<String, LockSettings> named, LockKeyResolver resolver,
			boolean redlock) {
		this.redlock = redlock;
		this.defaults = defaults;
		this.resolver = resolver;
		check("distributed-lock", defaults);
		named.forEach((name, settings) -> {
			check("distributed-lock.locks." + name, settings);
			LockSettings twin = this.named.put(relaxed(name), settings);
			if (twin != null && !twin.equals(settings)) {
				throw new Misconfiguration("distributed-lock.locks." + name
						+ " differs from another name only in case or punctuation. Rename one", null);
			}
		});
	}

	private void check(String where, LockSettings settings) {
		try {
			Assert.isTrue(settings.permits() == null || settings.permits() > 0, "permits must be 1 or more");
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

	LockPlan plan(LockRequest request) {
		return plan(request, LockSettings.of(request));
	}

	LockPlan plan(LockRequest request, LockSettings call) {
		return new LockPlan(keys(request.getName(), request.getKeys()), options(request.getName(), call, false));
	}

	LockPlan leadership(String name) {
		String key = LockRequest.of(name).getKeys().get(0).strip();
		return new LockPlan(keys(null, List.of(key)),
				resolve(overNamed(LockSettings.LEADER, key).over(this.defaults.leaseOnly()), key));
	}

	/**
	 * Fills in what the call leaves open.
	 * @param impatient whether to ignore the default wait time, and try once
	 */
	public LockOptions options(@Nullable String name, LockSettings call, boolean impatient) {
		LockSettings settings = overNamed(call, name);
		if (name != null && call.permits() == null && settings.permits() != null) {
			warnIfReadAndWritten(relaxed(name), call.shared());
		}
		return resolve((impatient ? settings.over(LockSettings.NO_WAIT) : settings).over(this.defaults), name);
	}

	private void warnIfReadAndWritten(String name, boolean reader) {
		if (this.firstUse.computeIfAbsent(name, (first) -> reader) != reader) {
			this.warnings.once("distributed-lock.locks." + name
					+ ".permits makes every lock of that name shared, so its writers do not exclude its readers or each other. Remove the setting, and set permits on the readers alone");
		}
	}

	private LockSettings overNamed(LockSettings call, @Nullable String name) {
		LockSettings own = (name != null && !this.named.isEmpty()) ? this.named.get(relaxed(name)) : null;
		return (own != null) ? call.over(own) : call;
	}

	private LockOptions resolve(LockSettings settings, @Nullable String name) {
		LockOptions options = settings.resolve((name != null) ? name : "unnamed");
		Assert.isTrue(!this.redlock || options.terms().limit() == Token.EXCLUSIVE,
				"Redlock has no read locks or permits: different majorities could admit more holders than allowed, "
						+ "and with no queue readers would starve writers. Use an exclusive lock, or replicas.acks");
		return options;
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
		if (!StringUtils.hasText(key)) {
			throw new IllegalArgumentException("The LockKeyResolver gave no text for key " + Printable.of(text));
		}
		return checked(key);
	}

	/** Returns the text after the prefix if it is a valid key. */
	public static String checked(String key) {
		Assert.hasText(key, "A lock's key must not be blank");
		byte[] bytes = key.getBytes(StandardCharsets.UTF_8);
		if (bytes.length > MAX_KEY_BYTES) {
			throw new IllegalArgumentException("Lock key " + Printable.of(key) + " has " + bytes.length
					+ " bytes, and the limit is 1,024. Use an id or a hash of it");
		}
		// Half a surrogate pair would reach Redis as '?', and so as another key.
		if (!new String(bytes, StandardCharsets.UTF_8).equals(key)) {
			throw new IllegalArgumentException(
					"Lock key " + Printable.of(key) + " is not valid Unicode. Encode binary keys, for example as hex");
		}
		return key;
	}

}
