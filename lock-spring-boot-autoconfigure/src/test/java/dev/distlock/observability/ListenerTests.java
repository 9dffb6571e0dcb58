package dev.distlock.observability;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;

import dev.distlock.Lease;
import dev.distlock.LockListener;
import dev.distlock.LockLostException;
import dev.distlock.LockRequest;
import dev.distlock.LockTemplate;
import dev.distlock.OnLost;
import dev.distlock.support.Instance;
import dev.distlock.support.SpringTestCase;
import org.junit.jupiter.api.Test;

import static dev.distlock.support.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

class ListenerTests extends SpringTestCase {

	@Test
	void listenerHearsEachStepInOrderThoughOthersBlockAndThrow() {
		Instance app = start(Stuck.class, Broken.class, Recorder.class);
		LockTemplate locks = app.locks();
		rival().executeWithoutResult("job", (theirs) -> {
			locks.tryExecute(LockRequest.named("job"), Lease::keys);
			locks.tryAcquire(LockRequest.named("job"), Duration.ZERO);
		});
		locks.executeWithoutResult(LockRequest.named("job").leaseTime(Duration.ofMillis(900)).onLost(OnLost.LOG),
				(lease) -> {
					locks.execute("job", Lease::keys);
					lose(lease);
					eventually().until(() -> app.bean(Recorder.class).of("job").contains("LOST"));
				});
		locks.resume(locks.acquire(LockRequest.named("job")).handOver(Duration.ofHours(1))).close();
		eventually().untilAsserted(() -> assertThat(app.bean(Recorder.class).of("job")).isEqualTo(
				"WAITING SKIPPED WAITING BUSY WAITING ACQUIRED LOST RELEASED WAITING ACQUIRED RELEASED WAITING ACQUIRED RELEASED"));
	}

	@Test
	void nameInAForgedTextReachesNoListener() {
		Instance app = start(Recorder.class);
		String text = app.locks().acquire(LockRequest.named("job")).handOver(Duration.ofHours(1));
		assertThatExceptionOfType(LockLostException.class)
			.isThrownBy(() -> app.locks().resume(text.replace(".30000.", ".1000.")));
		app.locks().execute(LockRequest.named("last"), Lease::keys);
		eventually().until(() -> !app.bean(Recorder.class).of("last").isEmpty());
		assertThat(app.bean(Recorder.class).of("job")).isEqualTo("WAITING ACQUIRED RELEASED");
	}

	static class Recorder implements LockListener {

		private final List<Event> events = new CopyOnWriteArrayList<>();

		@Override
		public void onEvent(Event event) {
			this.events.add(event);
		}

		String of(String lock) {
			return this.events.stream()
				.filter((event) -> event.lock().equals(lock) && event.keys().contains(lock))
				.map((event) -> event.type().name())
				.collect(Collectors.joining(" "));
		}

	}

	static class Stuck implements LockListener, AutoCloseable {

		private final CompletableFuture<Boolean> closed = new CompletableFuture<>();

		@Override
		public void onEvent(Event event) {
			this.closed.join();
		}

		@Override
		public void close() {
			this.closed.complete(true);
		}

	}

	static class Broken implements LockListener {

		@Override
		public void onEvent(Event event) {
			throw new AssertionError("on purpose");
		}

	}

}
