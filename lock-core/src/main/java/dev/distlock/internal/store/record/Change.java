package dev.distlock.internal.store.record;

import java.util.function.Function;

import dev.distlock.spi.LockStore.Content;
import dev.distlock.spi.LockStore.Versioned;

/**
 * Applies a rule of {@link LockState} to one key's record, and writes the outcome only if
 * the record is still as it was read.
 */
record Change<T>(String key, Function<LockState, T> rule) {

	/** For a rule that leaves a free key free, and so never has to insert a record. */
	T applyTo(RecordStore store) throws Exception {
		Versioned read = store.locks().read(this.key);
		return (read != null) ? applyTo(store, read) : this.rule.apply(LockState.free(0));
	}

	/**
	 * Expiries count from the read. However late the write comes, it is right if the
	 * record has not changed, since nobody else has been let in.
	 */
	T applyTo(RecordStore store, Versioned read) throws Exception {
		LockState state = LockState.of(read);
		T result = this.rule.apply(state);
		if (state.hasChanged()) {
			Content next = state.toContent();
			Conflict.unless((next != null) ? store.locks().replace(this.key, read.version(), next)
					: store.locks().delete(this.key, read.version()));
			state.instanceToWake().ifPresent((instanceId) -> store.wake(instanceId, this.key));
		}
		return result;
	}

}
