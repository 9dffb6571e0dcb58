package dev.distlock.internal.store.memory;

import java.lang.System.Logger.Level;
import java.util.Map;

import dev.distlock.internal.store.Capabilities;

/** The in-memory store as a running application has it, by {@code store: memory}. */
public final class LocalStore extends MemoryStore {

	private static final System.Logger LOG = System.getLogger(LocalStore.class.getName());

	private static final String CAVEAT = "distributed-lock.store=memory excludes nobody outside this JVM, nor another application context in it. Use it only where one instance runs";

	public LocalStore(Map<Capabilities.Feature, String> unsupported) {
		super(unsupported);
		LOG.log(Level.WARNING, CAVEAT);
	}

	@Override
	public Map<String, Object> details() {
		return Map.of("warning", CAVEAT);
	}

}
