package dev.distlock.stores;

import java.util.List;
import java.util.Map;
import java.util.Set;

import dev.distlock.internal.store.LockExecutor;
import dev.distlock.internal.store.memory.MemoryStore;
import dev.distlock.support.Instance;
import dev.distlock.tck.internal.FullStoreContract;
import org.junit.jupiter.api.Nested;

/** The contracts on the store that users' own tests get. */
class InMemoryTests extends LockContract implements SharedLockContract {

	private final MemoryStore store = new MemoryStore(Map.of());

	@Override
	public Instance newInstance(String... settings) {
		return new Instance(List.of(settings), (context) -> context.registerBean(MemoryStore.class, () -> this.store));
	}

	@Override
	protected Set<String> storedKeys() {
		return this.store.heldKeys();
	}

	@Override
	protected void delete(String key) {
		this.store.delete(key, () -> {
		});
	}

	@Nested
	class Commands extends FullStoreContract {

		@Override
		protected LockExecutor newStore() {
			return new MemoryStore(Map.of());
		}

	}

}
