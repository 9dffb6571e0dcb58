package dev.distlock.internal.observability;

import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.util.Comparator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

import dev.distlock.internal.store.Prefixes;
import dev.distlock.internal.support.LogText;
import org.jspecify.annotations.Nullable;

/** Says why a key that an operator has typed may have found nothing. */
record KeyHints(Prefixes prefixes) {

	private static final Pattern WILDCARD = Pattern.compile("\\.?\\*|[?%\\[]|^$");

	@Nullable String about(String typed) {
		String key = this.prefixes.all()
			.entrySet()
			.stream()
			.filter((it) -> !it.getValue().isEmpty() && typed.startsWith(it.getValue()))
			.max(Comparator.comparingInt((it) -> it.getValue().length()))
			.map((it) -> it.getKey() + typed.substring(it.getValue().length()))
			.orElse(typed);
		Matcher wildcard = WILDCARD.matcher(key);
		if (wildcard.find()) {
			return "A key is matched as it is, not as a pattern. For all keys that begin like this, ask for ?scope=fleet&prefix="
					+ URLEncoder.encode(key.substring(0, wildcard.start()), StandardCharsets.UTF_8);
		}
		return key.equals(typed) ? null
				: "Keys are written without distributed-lock.key-prefix. Try " + LogText.of(key);
	}

}
