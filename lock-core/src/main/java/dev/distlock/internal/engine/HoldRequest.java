package dev.distlock.internal.engine;

import java.time.Duration;
import java.util.List;

/**
 * What a caller asks the engine for.
 *
 * @param keys the key to wait for, and then any that may be taken in the same command if
 * they are free
 * @param fenced whether the store should issue a fencing token with the first key, if it
 * can
 * @param mayBlock whether the first command may be sent on the calling thread, which will
 * wait for the answer anyway
 */
public record HoldRequest(List<String> keys, HoldPolicy policy, Duration waitTime, boolean fenced, boolean mayBlock,
		Caller caller) {

	String key() {
		return this.keys.get(0);
	}

	HoldRequest withKeys(List<String> fewer) {
		return new HoldRequest(fewer, this.policy, this.waitTime, this.fenced, this.mayBlock, this.caller);
	}

}
