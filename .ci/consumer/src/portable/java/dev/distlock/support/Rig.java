package dev.distlock.support;

import java.time.Duration;

import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;

/** Stands in for the library's fixture, which needs Spring Boot 4. */
final class Rig {

	private Rig() {
	}

	static ConditionFactory eventually() {
		return Awaitility.await().pollInSameThread().atMost(Duration.ofMinutes(1));
	}

}
