package dev.distlock.manual;

import java.util.Objects;
import java.util.Set;

import dev.distlock.LockKeyResolver;

import org.springframework.stereotype.Component;

@Component
public class TenantKeys implements LockKeyResolver {

	// Stands for wherever your application keeps the current tenant.
	static final ThreadLocal<String> TENANT = new ThreadLocal<>();

	private static final Set<String> FOR_ALL_TENANTS = Set.of("outbox-poller", "nightly-report");

	@Override
	public String resolve(String name, String key) {
		String lock = LockKeyResolver.DEFAULT.resolve(name, key);
		if (FOR_ALL_TENANTS.contains((name != null) ? name : key)) {
			return lock;
		}
		return Objects.requireNonNull(TENANT.get(), "No tenant is set") + "/" + lock;
	}

}
