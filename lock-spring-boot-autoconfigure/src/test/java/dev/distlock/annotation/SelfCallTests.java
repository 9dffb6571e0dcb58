package dev.distlock.annotation;

import java.util.List;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;

import dev.distlock.test.InMemoryLocks;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

import org.springframework.beans.BeanUtils;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

/** A bean's call of its own locked method runs under that lock, or is refused. */
class SelfCallTests {

	private static final InMemoryLocks LOCKS = new InMemoryLocks();

	@AfterAll
	static void close() {
		LOCKS.close();
	}

	@ParameterizedTest
	@MethodSource
	void callThatWouldTakeNoLockIsRefused(Class<?> type) {
		assertThatIllegalArgumentException().isThrownBy(() -> LOCKS.proxy(BeanUtils.instantiateClass(type)))
			.withMessageContainingAll("@DistributedLock on ", "passes no proxy", "@Lazy")
			.withMessageMatching(".*the call from \\S+\\.(run|credit|creditTwice) in.*");
	}

	static Stream<Class<?>> callThatWouldTakeNoLockIsRefused() {
		return Stream.of(UnsoundCalls.class.getDeclaredClasses());
	}

	@ParameterizedTest
	@MethodSource
	void callThatStaysUnderTheLockRuns(Class<? extends Accounts.Caller> type) {
		List<Set<String>> held = new CopyOnWriteArrayList<>();
		Accounts.Caller bean = BeanUtils.instantiateClass(type);
		Accounts.Caller proxy = LOCKS.proxy(bean);
		bean.self = proxy;
		bean.witness = () -> held.add(LOCKS.heldKeys());
		proxy.run(7);
		assertThat(held).isNotEmpty().allSatisfy((keys) -> assertThat(keys).contains("account:7"));
	}

	static Stream<Class<?>> callThatStaysUnderTheLockRuns() {
		return Stream.of(SoundCalls.class.getDeclaredClasses());
	}

}
