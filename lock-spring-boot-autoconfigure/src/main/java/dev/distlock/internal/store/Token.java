package dev.distlock.internal.store;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

import org.jspecify.annotations.Nullable;

/**
 * The unique mark of one hold. The scripts read its parts, so its form is part of the
 * stored format.
 *
 * @param text instance name, instance id, sequence and limit, joined by colons
 * @param limit {@link #EXCLUSIVE}, {@link #UNLIMITED}, {@link #GROUP} or a number of
 * permits
 */
public record Token(String text, int limit) {

	public static final int EXCLUSIVE = -1;

	public static final int UNLIMITED = 0;

	/** Stands for any number of readers, so it shares with no holder of a permit. */
	public static final int GROUP = -2;

	private static final Pattern FORM = Pattern.compile("(.+):([0-9a-f]{32}):\\w+:(x|\\d{1,10})");

	public static Token of(String instanceName, String instanceId, long sequence, int limit) {
		String mode = (limit == EXCLUSIVE) ? "x" : (limit == GROUP) ? "00" : Integer.toString(limit);
		return new Token(instanceName + ':' + instanceId + ':' + sequence + ':' + mode, limit);
	}

	/**
	 * Returns null for another library's value, which may be a secret of that library.
	 */
	public static @Nullable Token parse(String stored) {
		Matcher parts = FORM.matcher(stored);
		if (!parts.matches()) {
			return null;
		}
		String mode = parts.group(3);
		return new Token(stored, mode.equals("x") ? EXCLUSIVE
				: mode.equals("00") ? GROUP : (int) Math.min(Long.parseLong(mode), Integer.MAX_VALUE));
	}

	public String instanceName() {
		return FORM.matcher(this.text).replaceFirst("$1");
	}

	public String instanceId() {
		return FORM.matcher(this.text).replaceFirst("$2");
	}

	public boolean exclusive() {
		return this.limit == EXCLUSIVE;
	}

	/** Returns the marker that stands for this token during a minimum hold. */
	public Token kept() {
		return new Token(this.text.replaceFirst(":(\\w+:\\w+)$", ":kept$1"), this.limit);
	}

}
