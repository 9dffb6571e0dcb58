package dev.distlock.internal.engine;

import java.util.List;

import dev.distlock.LockLostException;
import dev.distlock.internal.support.LogText;

/** That a key was lost, and why. Only a {@code Validity} makes one. */
public record Loss(String key, String reason) {

	public LockLostException toException() {
		return new LockLostException(message(), List.of(this.key));
	}

	String message() {
		return "Lock " + LogText.of(this.key) + " was lost: " + this.reason;
	}

}
