package dev.distlock.internal.engine;

import java.util.List;

import dev.distlock.LockLostException;
import dev.distlock.internal.support.LogText;

/** That a key was lost, and why. Only a {@code Validity} makes one. */
public record Loss(String key, String reason) {

	static final String NOT_RENEWED = "it could not be renewed within its lease time";

	/** Whether the store was out of reach, or this process paused, for a whole lease. */
	public boolean isLapse() {
		return this.reason.equals(NOT_RENEWED);
	}

	public LockLostException toException() {
		return new LockLostException(message(), List.of(this.key));
	}

	String message() {
		return "Lock " + LogText.of(this.key) + " was lost: " + this.reason;
	}

}
