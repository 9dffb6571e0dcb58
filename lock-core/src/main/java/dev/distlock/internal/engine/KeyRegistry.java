package dev.distlock.internal.engine;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;

import dev.distlock.internal.store.LockExecutor;
import org.jspecify.annotations.Nullable;

/**
 * This instance's coordinators and grants. It passes each of the store's messages to the
 * coordinator of its key.
 */
final class KeyRegistry implements LocalHolder.Registry, LockExecutor.Listener {

	private static final long BETWEEN_POLLS = TimeUnit.MICROSECONDS.toNanos(100);

	private final EngineContext context;

	private final Map<String, KeyCoordinator> coordinators = new ConcurrentHashMap<>();

	private final Set<Grant> grants = ConcurrentHashMap.newKeySet();

	/** Lost grants, whose callers may still be at work. Guarded by its own monitor. */
	private final Set<Grant> lost = Collections.newSetFromMap(new WeakHashMap<>());

	KeyRegistry(EngineContext context) {
		this.context = context;
	}

	Collection<KeyCoordinator> coordinators() {
		return this.coordinators.values();
	}

	Collection<Grant> grants() {
		return this.grants;
	}

	List<Grant> grantsWithTheLost() {
		List<Grant> all = new ArrayList<>(this.grants);
		synchronized (this.lost) {
			all.addAll(this.lost);
		}
		return all;
	}

	boolean isIdle() {
		return this.coordinators.isEmpty() && this.grants.isEmpty();
	}

	boolean isHeldOrAwaited(String key) {
		return this.coordinators.containsKey(key);
	}

	Waiter enter(HoldRequest request) {
		return withCoordinator(request.key(), (coordinator) -> coordinator.enter(request));
	}

	@Override
	public Hold adopt(SentId sent, HoldPolicy policy, Caller caller) {
		return withCoordinator(sent.key(), (coordinator) -> coordinator.adopt(sent, policy, caller));
	}

	/** A coordinator that has just retired returns null, and has left the map by then. */
	private <T> T withCoordinator(String key, Function<KeyCoordinator, @Nullable T> call) {
		T result = null;
		while (result == null) {
			result = call.apply(this.coordinators.computeIfAbsent(key, this::newCoordinator));
		}
		return result;
	}

	private KeyCoordinator newCoordinator(String key) {
		return new KeyCoordinator(this.context, this, (retired) -> this.coordinators.remove(key, retired));
	}

	@Override
	public void add(Grant grant) {
		this.grants.add(grant);
	}

	@Override
	public void remove(Grant grant) {
		if (!grant.validity.isValid()) {
			synchronized (this.lost) {
				this.lost.add(grant);
			}
		}
		this.grants.remove(grant);
		this.context.drain().check();
	}

	@Override
	public void wake(String key) {
		tell(key, KeyCoordinator::wake);
	}

	@Override
	public void next(String key) {
		tell(key, KeyCoordinator::toldNext);
	}

	@Override
	public void granted(String key, String id, Duration lease) {
		tell(key, (coordinator) -> coordinator.granted(id, lease));
	}

	private void tell(String key, Consumer<KeyCoordinator> message) {
		KeyCoordinator coordinator = this.coordinators.get(key);
		if (coordinator != null) {
			message.accept(coordinator);
		}
	}

	/** The polls are spread out, so that thousands of them hold up no other command. */
	@Override
	public void subscribed() {
		long delay = 0;
		for (KeyCoordinator coordinator : coordinators()) {
			this.context.timer().schedule(delay, coordinator::pollNow);
			delay += BETWEEN_POLLS;
		}
	}

	@Override
	public void moved() {
		this.context.outages().forget();
		this.grants.forEach((grant) -> grant.watchdog.renew());
	}

}
