package dev.distlock.internal.template;

import java.util.stream.Stream;

/** The threads that must not block: Reactor's, and Netty's event loops. */
final class NonBlockingThreads {

	/**
	 * Goes by class names, since both libraries are optional, and Netty is often shaded.
	 */
	private static final ClassValue<Boolean> MUST_NOT_BLOCK = new ClassValue<>() {

		@Override
		protected Boolean computeValue(Class<?> type) {
			return type.getName().equals("reactor.core.scheduler.NonBlocking")
					|| type.getName().endsWith(".util.concurrent.FastThreadLocalThread")
					|| (type.getSuperclass() != null && get(type.getSuperclass()))
					|| Stream.of(type.getInterfaces()).anyMatch(this::get);
		}

	};

	private NonBlockingThreads() {
	}

	static boolean isCurrent() {
		return MUST_NOT_BLOCK.get(Thread.currentThread().getClass());
	}

}
