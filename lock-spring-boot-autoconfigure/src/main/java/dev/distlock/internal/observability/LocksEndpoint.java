package dev.distlock.internal.observability;

import java.util.Map;
import java.util.function.Supplier;

import dev.distlock.FleetView;
import dev.distlock.LockAdmin;
import dev.distlock.LockUnavailableException;
import dev.distlock.internal.store.Prefixes;
import org.jspecify.annotations.Nullable;

import org.springframework.boot.actuate.endpoint.Access;
import org.springframework.boot.actuate.endpoint.InvalidEndpointRequestException;
import org.springframework.boot.actuate.endpoint.annotation.DeleteOperation;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;
import org.springframework.util.Assert;
import org.springframework.util.StringUtils;

/**
 * The actuator's view of {@link LockAdmin}. Optional parameters have Spring's deprecated
 * {@code Nullable}, which both Boot 3.5 and 4 recognise.
 */
@Endpoint(id = "locks", defaultAccess = Access.READ_ONLY)
@SuppressWarnings("deprecation")
public class LocksEndpoint {

	private final LockAdmin admin;

	private final KeyHints hints;

	public LocksEndpoint(LockAdmin admin, Prefixes prefixes) {
		this.admin = admin;
		this.hints = new KeyHints(prefixes);
	}

	/** A query parameter can carry any key, while a path segment cannot. */
	@ReadOperation
	public Object locks(@org.springframework.lang.Nullable String key, @org.springframework.lang.Nullable String scope,
			@org.springframework.lang.Nullable String name, @org.springframework.lang.Nullable String prefix) {
		if (scope == null && name == null && prefix == null) {
			return (key != null) ? lock(key) : overview();
		}
		return answer(() -> {
			Assert.isTrue(scope != null && scope.strip().equalsIgnoreCase("fleet"),
					"The only scope is scope=fleet, which name and prefix need. Leave out all three to see this instance alone");
			Assert.isTrue(key == null, "scope=fleet takes prefix=, and key= stands alone");
			return fleet(StringUtils.hasText(name) ? name.strip() : null, prefix);
		});
	}

	/** What this instance holds is wanted most while the store is down. */
	private Object overview() {
		try {
			return Map.of("held", this.admin.heldHere(), "jobs", this.admin.jobs());
		}
		catch (LockUnavailableException ex) {
			return Map.of("held", this.admin.heldHere(), "error", String.valueOf(ex.getMessage()));
		}
	}

	private Object fleet(@Nullable String name, @Nullable String prefix) {
		FleetView view = this.admin.fleet(name, prefix);
		String hint = (prefix != null && view.holds().isEmpty() && view.waits().isEmpty()) ? this.hints.about(prefix)
				: null;
		return (hint == null) ? view : Map.of("holds", view.holds(), "waits", view.waits(), "deadlocks",
				view.deadlocks(), "hotKeys", view.hotKeys(), "truncated", view.truncated(), "hint", hint);
	}

	@ReadOperation
	public Object lock(@Selector String key) {
		return answer(() -> {
			LockAdmin.State state = this.admin.inspect(key);
			String hint = state.holders().isEmpty() ? this.hints.about(key) : null;
			return (hint == null) ? state
					: Map.of("key", key, "holders", state.holders(), "queue", state.queue(), "hint", hint);
		});
	}

	/** The endpoint's {@code token} parameter is a hold id. */
	@DeleteOperation
	public Object release(String key, String token) {
		return answer(() -> Map.of("released", this.admin.forceRelease(key, token)));
	}

	private static Object answer(Supplier<Object> operation) {
		try {
			return operation.get();
		}
		catch (IllegalArgumentException ex) {
			String reason = String.valueOf(ex.getMessage());
			throw new InvalidEndpointRequestException(reason, reason, ex);
		}
		catch (LockUnavailableException ex) {
			return new WebEndpointResponse<>(Map.of("error", String.valueOf(ex.getMessage())),
					WebEndpointResponse.STATUS_SERVICE_UNAVAILABLE);
		}
	}

}
