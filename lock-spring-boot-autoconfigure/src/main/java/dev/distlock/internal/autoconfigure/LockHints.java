package dev.distlock.internal.autoconfigure;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;

import dev.distlock.FleetView;
import dev.distlock.JobStatus;
import dev.distlock.LockAdmin;
import dev.distlock.internal.observability.LocksHealth;
import dev.distlock.internal.transaction.snapshot.MongoSnapshots;
import org.jspecify.annotations.Nullable;

import org.springframework.aot.hint.BindingReflectionHintsRegistrar;
import org.springframework.aot.hint.MemberCategory;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.RuntimeHintsRegistrar;
import org.springframework.aot.hint.TypeReference;
import org.springframework.util.ClassUtils;

/** Tells an ahead-of-time build what the library loads and reflects on. */
class LockHints implements RuntimeHintsRegistrar {

	@Override
	public void registerHints(RuntimeHints hints, @Nullable ClassLoader loader) {
		hints.resources()
			.registerPattern("dev/distlock/internal/store/redis/*.lua")
			.registerPattern("dev/distlock/schema/*.sql");
		Map.of("io.lettuce.core.cluster.RedisClusterClient", "initialUris", "io.lettuce.core.RedisClient", "redisURI",
				"redis.clients.jedis.UnifiedJedis", "provider", "redis.clients.jedis.Connection", "memberOf",
				"redis.clients.jedis.Jedis", "dataSource", "org.springframework.expression.spel.ast.SpelNodeImpl",
				"children")
			.forEach((type, field) -> hints.reflection()
				.registerTypeIfPresent(loader, type, (hint) -> hint.withField(field)));
		if (ClassUtils.isPresent("redis.clients.jedis.Jedis", loader)) {
			hints.reflection()
				.registerTypeIfPresent(loader, "org.springframework.data.redis.connection.jedis.JedisConnectionFactory",
						MemberCategory.INVOKE_DECLARED_METHODS);
		}
		// A native image finds a class by name only if the class is registered.
		for (String library : List.of(LockRuntime.JDBC, LockRuntime.MYBATIS, StoreConfiguration.MONGO_STORE)) {
			hints.reflection().registerTypeIfPresent(loader, library);
		}
		for (String type : MongoSnapshots.REFLECTED) {
			hints.reflection().registerTypeIfPresent(loader, type, MemberCategory.INVOKE_DECLARED_METHODS);
		}
		List<String> called = new ArrayList<>();
		for (String indicator : List.of(LocksHealth.BOOT_3, LocksHealth.BOOT_4)) {
			if (ClassUtils.isPresent(indicator, loader)) {
				hints.proxies().registerJdkProxy(TypeReference.of(indicator));
				called.addAll(List.of(indicator, indicator.replace("Indicator", ""),
						indicator.replace("Indicator", "$Builder")));
			}
		}
		called.forEach(
				(type) -> hints.reflection().registerTypeIfPresent(loader, type, MemberCategory.INVOKE_PUBLIC_METHODS));
		new BindingReflectionHintsRegistrar().registerReflectionHints(hints.reflection(), LockAdmin.State.class,
				LockAdmin.LocalHold.class, FleetView.class, JobStatus.class);
	}

}
