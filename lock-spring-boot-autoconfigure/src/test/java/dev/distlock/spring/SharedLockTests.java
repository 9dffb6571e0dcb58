package dev.distlock.spring;

import java.util.List;

import dev.distlock.DistributedLock;
import dev.distlock.Lease;
import dev.distlock.LockBusyException;
import dev.distlock.LockMode;
import dev.distlock.LockRequest;
import org.junit.jupiter.api.Test;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

/** Readers, a writer and a quota in one bean. */
class SharedLockTests extends SpringTestCase {

	@Test
	void quotaComesFromTheSettingsAndReadersShare() {
		Kinds kinds = start(List.of("distributed-lock.locks.export.permits=2", "distributed-lock.wait-time=0"),
				Kinds.class)
			.bean(Kinds.class);
		try (Lease reader = rival().acquire(LockRequest.of("catalogue").shared());
				Lease permit = rival().acquire(LockRequest.of("export").permits(2))) {
			kinds.read();
			assertThatExceptionOfType(LockBusyException.class).isThrownBy(kinds::rebuild);
			kinds.export();
			rival().executeWithoutResult(LockRequest.of("export").permits(2),
					(last) -> assertThatExceptionOfType(LockBusyException.class).isThrownBy(kinds::export));
			assertThat(reader.isHeld() && permit.isHeld()).isTrue();
		}
	}

	static class Kinds {

		@DistributedLock(name = "catalogue", mode = LockMode.SHARED)
		public void read() {
		}

		@DistributedLock(name = "catalogue")
		public void rebuild() {
		}

		@DistributedLock(name = "export")
		public void export() {
		}

	}

}
