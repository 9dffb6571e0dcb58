package dev.distlock.annotation;

import java.util.Set;
import java.util.function.Supplier;

import dev.distlock.DistributedLock;
import dev.distlock.test.AutoConfigureDistributedLock;
import dev.distlock.test.InMemoryLocks;
import org.junit.jupiter.api.Test;

import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.context.annotation.Import;
import org.springframework.test.context.bean.override.convention.TestBean;
import org.springframework.test.context.bean.override.mockito.MockitoBean;
import org.springframework.test.context.bean.override.mockito.MockitoSpyBean;

import static org.assertj.core.api.Assertions.assertThat;

/** A test's stand-ins have no proxy, and must not stop its application. */
@SpringBootTest(classes = MockTests.Application.class, webEnvironment = SpringBootTest.WebEnvironment.NONE)
@AutoConfigureDistributedLock
class MockTests {

	@MockitoBean
	Mocked mocked;

	@MockitoSpyBean
	Spied spied;

	@TestBean
	Faked faked;

	@Autowired
	InMemoryLocks locks;

	static Faked faked() {
		return new Faked();
	}

	@Test
	void mockAndFakeStartAndSpyIsLocked() {
		assertThat(this.mocked.run()).isNull();
		assertThat(this.faked.run()).isEqualTo("faked");
		assertThat(this.spied.run(this.locks::heldKeys)).containsExactly("spied");
	}

	@Import({ Mocked.class, Spied.class, Faked.class })
	static class Application {

	}

	static class Mocked {

		@DistributedLock(name = "mocked")
		String run() {
			return "real";
		}

	}

	static class Spied {

		@DistributedLock(name = "spied")
		Set<String> run(Supplier<Set<String>> work) {
			return work.get();
		}

	}

	static class Faked {

		@DistributedLock(name = "faked")
		String run() {
			return "faked";
		}

	}

}
