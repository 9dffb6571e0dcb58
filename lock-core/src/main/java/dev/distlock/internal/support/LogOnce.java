package dev.distlock.internal.support;

import java.lang.System.Logger.Level;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Logs each warning once, however often its cause recurs. */
public final class LogOnce {

	private static final System.Logger LOG = System.getLogger(LogOnce.class.getName());

	/** A lock's name can come from user input. */
	private static final int MOST = 1000;

	private final Set<String> given = ConcurrentHashMap.newKeySet();

	public void once(String warning) {
		if (this.given.size() < MOST && this.given.add(warning)) {
			LOG.log(Level.WARNING, warning);
		}
	}

}
