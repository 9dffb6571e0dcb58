package dev.distlock.migration;

import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;

import com.baomidou.lock.exception.LockFailureException;
import dev.distlock.LockBusyException;
import dev.distlock.manual.Payments;
import dev.distlock.support.RedisServer;
import dev.distlock.support.Rig;
import redis.clients.jedis.Jedis;

import static dev.distlock.support.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNoException;

/** The work that both locks protect. It notices when two callers are inside at once. */
final class Turns implements Payments, Reports {

	private static final int ENOUGH = 10;

	private static final ThreadLocal<Runnable> WORK = new ThreadLocal<>();

	private final Rig rig;

	private final RedisServer redis;

	Turns(Rig rig, RedisServer redis) {
		this.redis = redis;
		this.rig = rig;
	}

	@Override
	public boolean isPaid(long orderId) {
		return false;
	}

	@Override
	public void charge(long orderId) {
		write();
	}

	@Override
	public void write() {
		WORK.get().run();
	}

	/** Each side is a call that tries for its lock, and does this work if it gets it. */
	void assertTaken(Runnable old, Runnable fresh) throws Exception {
		assertThat(entersBeside(old, fresh)).as("the new side entered beside the old").isFalse();
		assertThat(entersBeside(fresh, old)).as("the old side entered beside the new").isFalse();
		assertTakenInARace(old, fresh);
	}

	/** Both sides keep trying until each has had enough turns. */
	void assertTakenInARace(Runnable old, Runnable fresh) throws Exception {
		List<Runnable> sides = List.of(old, fresh);
		List<AtomicInteger> turns = List.of(new AtomicInteger(), new AtomicInteger());
		AtomicInteger inside = new AtomicInteger();
		AtomicInteger overlaps = new AtomicInteger();
		this.rig.inParallel(2, (side) -> {
			while (turns.stream().anyMatch((count) -> count.get() < ENOUGH) && !Thread.interrupted()) {
				attempt(sides.get(side), () -> {
					overlaps.addAndGet(inside.getAndIncrement());
					turns.get(side).incrementAndGet();
					this.redis.call(Jedis::ping);
					inside.decrementAndGet();
				});
			}
		});
		assertThat(turns).allSatisfy((count) -> assertThat(count).hasValueGreaterThanOrEqualTo(ENOUGH));
		assertThat(overlaps).hasValue(0);
	}

	/** Lets the rival try, on another thread, while the holder is inside. */
	boolean entersBeside(Runnable holder, Runnable rival) {
		AtomicBoolean entered = new AtomicBoolean();
		during(holder, () -> {
			Future<Boolean> tried = this.rig.async(() -> attempt(rival));
			eventually().until(tried::isDone);
			assertThatNoException().isThrownBy(() -> entered.set(tried.get()));
		});
		return entered.get();
	}

	/** Runs the check under that side's lock. */
	void during(Runnable side, Runnable check) {
		eventually().pollInSameThread().until(() -> attempt(side, check));
	}

	/** Returns whether that side got its lock. */
	boolean attempt(Runnable side) {
		return attempt(side, () -> {
		});
	}

	private boolean attempt(Runnable side, Runnable body) {
		AtomicBoolean ran = new AtomicBoolean();
		WORK.set(() -> {
			ran.set(true);
			body.run();
		});
		try {
			side.run();
			return ran.get();
		}
		catch (LockBusyException | LockFailureException busy) {
			return false;
		}
		finally {
			WORK.remove();
		}
	}

}
