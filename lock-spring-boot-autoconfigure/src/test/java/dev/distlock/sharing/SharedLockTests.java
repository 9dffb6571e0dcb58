package dev.distlock.sharing;

import java.util.List;
import java.util.concurrent.locks.Lock;

import dev.distlock.DistributedLock;
import dev.distlock.Lease;
import dev.distlock.LockBusyException;
import dev.distlock.LockMode;
import dev.distlock.LockRequest;
import dev.distlock.LockTemplate;
import dev.distlock.support.Rig;
import dev.distlock.support.SpringTestCase;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatException;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

/** Readers, a writer and a quota in one bean. */
class SharedLockTests extends SpringTestCase {

	private static final List<String> PERMITS = List.of("distributed-lock.locks.catalogue.permits=2");

	private static final LockRequest CATALOGUE = LockRequest.named("catalogue");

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

	@ParameterizedTest
	@ValueSource(classes = { Kinds.class, LimitedReader.class })
	void permitsOnANameWithAReaderAndAWriterStopTheStart(Class<?> bean) {
		assertThatException().isThrownBy(() -> start(PERMITS, bean))
			.withMessageContainingAll("@DistributedLock on " + bean.getName(), "'catalogue'",
					"set permits on the readers alone");
	}

	@ParameterizedTest
	@ValueSource(booleans = { true, false })
	void templateIsRefusedWhicheverOfTheTwoComesSecond(boolean readerFirst) {
		LockTemplate locks = start(PERMITS).locks();
		LockRequest first = readerFirst ? CATALOGUE.shared() : CATALOGUE;
		LockRequest second = readerFirst ? CATALOGUE : CATALOGUE.shared();
		assertThat(locks.execute(first, Lease::isHeld)).isTrue();
		assertThatIllegalArgumentException().isThrownBy(() -> locks.execute(second, Lease::isHeld))
			.withMessageContaining("has both a reader and a writer");
		assertThat(isLocked("catalogue")).isFalse();
	}

	@Test
	void permitsOnTheReadersAloneLeaveTheWriterExclusive() {
		LimitedReader catalogue = start(List.of("distributed-lock.wait-time=0"), LimitedReader.class)
			.bean(LimitedReader.class);
		rival().executeWithoutResult(CATALOGUE.shared(), (reader) -> {
			catalogue.read();
			assertThatExceptionOfType(LockBusyException.class).isThrownBy(catalogue::rebuild);
		});
	}

	@Test
	void settingLimitsReadersBesideAWriteLock() {
		LockTemplate locks = start(PERMITS).locks();
		Lock writer = locks.asReadWriteLock(CATALOGUE).writeLock();
		try (Lease reader = locks.acquire(CATALOGUE.shared())) {
			assertThat(writer.tryLock()).isFalse();
			assertThat(reader.isHeld()).isTrue();
		}
		assertThat(writer.tryLock()).isTrue();
		writer.unlock();
	}

	@Test
	void callWithPermitsOfItsOwnIsNeitherAReaderNorAWriter() {
		LockTemplate locks = start(Rig.with(PERMITS, "distributed-lock.locks.export.permits=2")).locks();
		LockRequest export = LockRequest.named("export");
		assertThat(List.of(export, export.permits(3), CATALOGUE.shared(), CATALOGUE.permits(3)))
			.allMatch((request) -> locks.execute(request, Lease::isHeld));
	}

	static class LimitedReader {

		@DistributedLock(name = "catalogue", mode = LockMode.SHARED, permits = 2)
		public void read() {
		}

		@DistributedLock(name = "catalogue")
		public void rebuild() {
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
