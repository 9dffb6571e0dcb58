package dev.distlock.internal.engine;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;

import org.jspecify.annotations.Nullable;

/**
 * Gives what this instance wins to its waiters, and knows whether one of them holds the
 * key exclusively. While one does, the store is not asked for the key. A shared grant
 * keeps nobody from asking, so it is not remembered here. The key's {@link KeyMonitor}
 * guards the fields.
 */
final class LocalHolder implements Grant.Owner {

	private final EngineContext context;

	private final KeyMonitor monitor;

	private final WaiterQueue waiters;

	private final Registry registry;

	private @Nullable Grant exclusive;

	/** The exclusive grant's last caller has left, and its release is on its way. */
	private boolean releasing;

	LocalHolder(EngineContext context, KeyMonitor monitor, WaiterQueue waiters, Registry registry) {
		this.context = context;
		this.monitor = monitor;
		this.waiters = waiters;
		this.registry = registry;
	}

	boolean exists() {
		return this.exclusive != null;
	}

	/** Whether a caller is using the key, which makes it busy for an overdue waiter. */
	boolean isInUse() {
		return exists() && !this.releasing;
	}

	/**
	 * Gives a win to the first waiter, and a group's win to the readers behind it too.
	 * @param leaseStart a time before which the store cannot have granted the key
	 * @param furtherKeys the first waiter's other keys, which the same command won
	 */
	void grant(SentId sent, long leaseStart, long fencingToken, List<SentId> furtherKeys) {
		Grant grant = open(sent, this.waiters.head().policy(), leaseStart);
		Waiter head = this.waiters.takeHead();
		Hold first = new Hold(this.context, grant, head.caller(), fencingToken);
		this.monitor.later(() -> {
			List<Hold> holds = new ArrayList<>(1 + furtherKeys.size());
			holds.add(first);
			furtherKeys.forEach((further) -> holds.add(this.registry.adopt(further, grant.policy, head.caller())));
			head.grant(holds);
		});
		while (sent.id().mode().isGroup() && this.waiters.headWants(grant.policy)) {
			admitHead(grant);
		}
	}

	Grant open(SentId sent, HoldPolicy policy, long leaseStart) {
		Grant grant = new Grant(this.context, this, sent, policy, leaseStart);
		this.registry.add(grant);
		grant.watchdog.start();
		if (policy.mode().isExclusive()) {
			this.exclusive = grant;
			this.releasing = false;
		}
		return grant;
	}

	private void admitHead(Grant grant) {
		Waiter head = this.waiters.takeHead();
		Hold hold = new Hold(this.context, grant, head.caller(), 0);
		this.monitor.later(() -> head.grant(List.of(hold)));
	}

	@Override
	public boolean vacated(Grant grant, boolean mayHandOff) {
		AtomicBoolean handedOff = new AtomicBoolean();
		this.monitor.handle(() -> {
			if (this.exclusive == grant) {
				handedOff.set(mayHandOff && this.waiters.headWants(grant.policy) && grant.canBeHandedOff());
				this.releasing = !handedOff.get();
				if (handedOff.get()) {
					admitHead(grant);
				}
			}
		});
		return handedOff.get();
	}

	@Override
	public void noLongerExclusive(Grant grant) {
		this.monitor.handle(() -> {
			if (this.exclusive == grant) {
				this.exclusive = null;
			}
		});
	}

	@Override
	public void ended(Grant grant) {
		noLongerExclusive(grant);
		this.registry.remove(grant);
	}

	/** A wake-up for a key that is held here may mean that it was released by force. */
	void recheck() {
		if (this.exclusive != null) {
			this.monitor.later(this.exclusive.watchdog::renew);
		}
	}

	/** The engine's record of all its keys. */
	interface Registry {

		void add(Grant grant);

		void remove(Grant grant);

		/** Has another key's coordinator hold what a command for this key has won. */
		Hold adopt(SentId sent, HoldPolicy policy, Caller caller);

	}

}
