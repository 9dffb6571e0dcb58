package dev.distlock.internal.transaction.jpa;

import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

import org.jspecify.annotations.Nullable;

/**
 * When each entity object last matched its row, for as long as the object lives. Only the
 * commit guard asks, so an application without it records nothing.
 */
final class LoadTimes {

	private final Map<Reference<?>, Long> times = new ConcurrentHashMap<>();

	private final ReferenceQueue<Object> collected = new ReferenceQueue<>();

	private volatile boolean started;

	void start() {
		this.started = true;
	}

	boolean isStarted() {
		return this.started;
	}

	void record(Object entity) {
		if (this.started) {
			for (Reference<?> dead = this.collected.poll(); dead != null; dead = this.collected.poll()) {
				this.times.remove(dead);
			}
			this.times.put(new Identity(entity, this.collected), System.nanoTime());
		}
	}

	/** Returns a {@link System#nanoTime()}, or null if none was recorded. */
	@Nullable Long of(Object entity) {
		return this.times.get(new Identity(entity, null));
	}

	/** An entity's own {@code equals} would take an old copy for a new one. */
	private static final class Identity extends WeakReference<Object> {

		private final int hash;

		Identity(Object entity, @Nullable ReferenceQueue<Object> queue) {
			super(entity, queue);
			this.hash = System.identityHashCode(entity);
		}

		@Override
		public boolean equals(@Nullable Object other) {
			Object entity = get();
			return this == other || (entity != null && other instanceof Identity that && that.refersTo(entity));
		}

		@Override
		public int hashCode() {
			return this.hash;
		}

	}

}
