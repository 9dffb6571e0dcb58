package dev.distlock.internal.autoconfigure;

import java.util.concurrent.ThreadPoolExecutor;

import reactor.blockhound.BlockHound;
import reactor.blockhound.integration.BlockHoundIntegration;

/**
 * Tells BlockHound, where an application uses it, about the mutexes of the JDK's executor
 * queues and of Lettuce's write counter, which are held for a few instructions and never
 * during I/O.
 */
public final class BlockHoundRules implements BlockHoundIntegration {

	@Override
	public void applyTo(BlockHound.Builder builder) {
		builder.allowBlockingCallsInside(ThreadPoolExecutor.class.getName(), "remove")
			.allowBlockingCallsInside(ThreadPoolExecutor.class.getName(), "execute")
			.allowBlockingCallsInside(ThreadPoolExecutor.class.getName(), "ensurePrestart")
			.allowBlockingCallsInside("io.lettuce.core.protocol.SharedLock", "incrementWriters");
	}

}
