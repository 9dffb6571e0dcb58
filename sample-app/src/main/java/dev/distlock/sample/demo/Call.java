package dev.distlock.sample.demo;

import java.time.Duration;

import dev.distlock.LockRequest;
import jakarta.validation.constraints.NotBlank;
import jakarta.validation.constraints.NotNull;
import jakarta.validation.constraints.Pattern;
import jakarta.validation.constraints.Size;

/**
 * The parameters of every step.
 *
 * @param key what the visitor typed
 * @param run groups the events of one click
 * @param caller tells the two callers apart even on one instance
 */
record Call(
		@NotBlank(message = "must not be blank") @Size(max = 200,
				message = "must have at most 200 characters") @Pattern(regexp = "\\P{Cc}*",
						message = "must have no control characters") String key,
		@NotNull @Pattern(regexp = "[a-z0-9]{1,32}") String run, @NotNull @Pattern(regexp = "[12]") String caller) {

	static final String LOCK = "demo";

	/**
	 * Names the run's own locks and data. A run goes on after its page is reloaded, and
	 * must neither hold up the next one nor change its result.
	 */
	String id() {
		return this.key + "#" + this.run;
	}

	LockRequest lock() {
		return LockRequest.of(id()).name(LOCK).waitTime(Duration.ofSeconds(20));
	}

}
