package dev.distlock.kotlin;

import java.util.Set;

import dev.distlock.JobStatus;
import dev.distlock.test.InMemoryLocks;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import org.springframework.beans.BeanUtils;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

/** The checks see through what the Kotlin compiler generates. */
class KotlinTests {

	@AutoClose
	private static final InMemoryLocks LOCKS = new InMemoryLocks();

	@ParameterizedTest
	@ValueSource(classes = { OmitsTheKey.class, SuspendsOnAnotherKey.class, Launches.class, CallsInALambda.class })
	void selfCallThatWouldTakeNoLockIsRefused(Class<?> type) {
		assertThatIllegalArgumentException().isThrownBy(() -> LOCKS.proxy(BeanUtils.instantiateClass(type)))
			.withMessageContaining("the call from " + type.getSimpleName() + ".run");
	}

	@Test
	void suspendingJobIsFollowedToItsEnd() {
		SuspendingJob job = LOCKS.proxy(new SuspendingJob());
		assertThat(LOCKS.runNextTick(job, "run").lastRun().outcome()).isEqualTo(JobStatus.Outcome.SUCCEEDED);
		assertThat(LOCKS.runNextTick(job, "run").lastRun().outcome()).isEqualTo(JobStatus.Outcome.FAILED);
	}

	@Test
	void selfCallsThatStayUnderTheLockRun() {
		assertThat(SelfCallsKt.callAll(LOCKS.proxy(new StaysLocked()), LOCKS::heldKeys)).hasSize(5)
			.containsOnly(Set.of("7"));
	}

	@Test
	void valueClassInAListIsRefusedAndItsPropertyLocksWhatThePlainArgumentDoes() {
		assertThatIllegalArgumentException().isThrownBy(() -> LOCKS.proxy(new ListsValues()))
			.withMessageContainingAll("ListsValues.run", "#ids.![value]");
		Coroutines bean = LOCKS.proxy(new Coroutines());
		assertThatIllegalArgumentException().isThrownBy(() -> CoroutinesKt.undeclaredValueClass(bean, LOCKS::heldKeys))
			.withMessageContainingAll("Coroutines.listed", "#ids.![value]");
		assertThat(CoroutinesKt.valueClassKeys(bean, LOCKS::heldKeys)).containsExactly("7", "7");
	}

}
