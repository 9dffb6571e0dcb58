package dev.distlock.internal.observability;

import java.util.Map;
import java.util.function.Supplier;

import dev.distlock.LockAdmin;
import dev.distlock.LockUnavailableException;

import org.springframework.boot.actuate.endpoint.Access;
import org.springframework.boot.actuate.endpoint.InvalidEndpointRequestException;
import org.springframework.boot.actuate.endpoint.annotation.DeleteOperation;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;

/**
 * The actuator's view of {@link LockAdmin}. Both Boot lines know Spring's own Nullable.
 */
@Endpoint(id = "locks", defaultAccess = Access.READ_ONLY)
@SuppressWarnings("deprecation")
public class LocksEndpoint {

	private final LockAdmin admin;

	public LocksEndpoint(LockAdmin admin) {
		this.admin = admin;
	}

	/** A parameter can carry any key, which a path cannot. */
	@ReadOperation
	public Object locks(@org.springframework.lang.Nullable String key) {
		return (key != null) ? lock(key) : Map.of("held", this.admin.heldHere());
	}

	@ReadOperation
	public Object lock(@Selector String key) {
		return answer(() -> this.admin.inspect(key));
	}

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
