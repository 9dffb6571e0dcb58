package dev.distlock.annotation;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;

import dev.distlock.DistributedLock;

/** What the beans in {@link SoundCalls} and {@link UnsoundCalls} are made of. */
final class Accounts {

	private Accounts() {
	}

	@Retention(RetentionPolicy.RUNTIME)
	@DistributedLock(name = "account", key = "#id")
	@interface Locked {

	}

	record Transfer(long from, long to) {
	}

	static class Account {

		Runnable witness;

		@Locked
		public void credit(long id) {
			witness();
		}

		void witness() {
			this.witness.run();
		}

	}

	abstract static class Caller extends Account {

		/** The bean's proxy. */
		Account self;

		public abstract void run(long id);

	}

	interface Doubling {

		void credit(long id);

		default void creditTwice(long id) {
			credit(id);
			credit(id);
		}

	}

	abstract static class Template {

		void run(long id) {
			step(id);
		}

		abstract void step(long id);

	}

}
