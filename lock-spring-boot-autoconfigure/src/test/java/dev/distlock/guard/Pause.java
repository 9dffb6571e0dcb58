package dev.distlock.guard;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

import dev.distlock.support.Rig;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNoException;

/** Stops the thread that runs it, until the test lets it go on. */
final class Pause implements Runnable {

	private final CountDownLatch reached = new CountDownLatch(1);

	private final CountDownLatch ended = new CountDownLatch(1);

	@Override
	public void run() {
		this.reached.countDown();
		await(this.ended);
	}

	void awaitReached() {
		await(this.reached);
	}

	void end() {
		this.ended.countDown();
	}

	private static void await(CountDownLatch latch) {
		assertThatNoException()
			.isThrownBy(() -> assertThat(latch.await(Rig.PATIENCE.toSeconds(), TimeUnit.SECONDS)).isTrue());
	}

}
