package dev.distlock.support;

import java.util.List;
import java.util.Map;
import java.util.Set;

import dev.distlock.internal.store.memory.MemoryStore;

/** For behaviour that no store can change, and that therefore runs on one only. */
public abstract class InMemoryTestCase extends TwoInstancesTestCase {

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

}
