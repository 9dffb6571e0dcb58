package dev.distlock.internal.engine;

import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;

import dev.distlock.internal.store.HoldId;
import dev.distlock.internal.store.Mode;
import org.jspecify.annotations.Nullable;

/** Makes hold ids that no instance has used before. */
final class HoldIds {

	private final String instanceName;

	private final AtomicReference<@Nullable String> instanceId = new AtomicReference<>();

	private final AtomicLong sequence = new AtomicLong();

	HoldIds(String instanceName) {
		this.instanceName = instanceName;
	}

	HoldId next(Mode mode) {
		return HoldId.of(this.instanceName, instanceId(), this.sequence.incrementAndGet(), mode);
	}

	String instanceId() {
		return Objects.requireNonNull(this.instanceId
			.updateAndGet((id) -> (id != null) ? id : UUID.randomUUID().toString().replace("-", "")));
	}

	/** The next use picks a new one, since two JVMs may be restored from one snapshot. */
	void forgetInstanceId() {
		this.instanceId.set(null);
	}

}
