package dev.distlock.internal.store;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

import org.jspecify.annotations.Nullable;

/**
 * Identifies one hold in the store. It is not a fencing token. Its text is part of the
 * stored format, and is parsed only here and in {@code hold-id.lua}.
 *
 * @param text instance name, instance id, sequence and mode, joined by colons
 */
public record HoldId(String text, String instanceName, String instanceId, Mode mode) {

	private static final Pattern FORM = Pattern.compile("(.+):([0-9a-f]{32}):\\w+:(x|\\d{1,10})");

	public static HoldId of(String instanceName, String instanceId, long sequence, Mode mode) {
		return new HoldId(instanceName + ':' + instanceId + ':' + sequence + ':' + suffixOf(mode), instanceName,
				instanceId, mode);
	}

	private static String suffixOf(Mode mode) {
		return switch (mode.kind()) {
			case EXCLUSIVE -> "x";
			case READER -> "0";
			case READER_GROUP -> "00";
			case PERMIT -> Long.toString(mode.capacity());
		};
	}

	/**
	 * Returns null for another library's value. Never show such a value: it may be that
	 * library's secret.
	 */
	public static @Nullable HoldId parse(String stored) {
		Matcher parts = FORM.matcher(stored);
		if (!parts.matches()) {
			return null;
		}
		Mode mode = switch (parts.group(3)) {
			case "x" -> Mode.EXCLUSIVE;
			case "0" -> Mode.READER;
			case "00" -> Mode.READER_GROUP;
			default -> Mode.permits((int) Math.min(Long.parseLong(parts.group(3)), Integer.MAX_VALUE));
		};
		return new HoldId(stored, parts.group(1), parts.group(2), mode);
	}

	/** Returns the id that replaces this one when its hold becomes shared. */
	public HoldId sharedAs(Mode shared) {
		return new HoldId(this.text.substring(0, this.text.lastIndexOf(':') + 1) + suffixOf(shared), this.instanceName,
				this.instanceId, shared);
	}

	/**
	 * Returns the marker that stands for this hold for the rest of a minimum hold time.
	 */
	public HoldId kept() {
		String instance = this.instanceName + ':' + this.instanceId + ':';
		return new HoldId(instance + "kept" + this.text.substring(instance.length()), this.instanceName,
				this.instanceId, this.mode);
	}

}
