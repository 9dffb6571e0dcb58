package dev.distlock.annotation;

import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.Stream;

import dev.distlock.DistributedLock;
import dev.distlock.LockMode;
import dev.distlock.OnUnavailable;
import dev.distlock.annotation.Accounts.Account;
import dev.distlock.annotation.Accounts.Caller;
import dev.distlock.annotation.Accounts.Doubling;
import dev.distlock.annotation.Accounts.Locked;
import dev.distlock.annotation.Accounts.Transfer;

/** The neighbours of {@link UnsoundCalls}, whose inner call runs under its lock. */
final class SoundCalls {

	private SoundCalls() {
	}

	static class SameKey extends Caller {

		@Override
		@Locked
		public void run(long id) {
			credit(id);
		}

	}

	static class ArgumentInAnotherPlace extends Caller {

		@Override
		@Locked
		public void run(long id) {
			pay(0.5, id);
		}

		@DistributedLock(name = "account", key = "#payee")
		void pay(double rate, Long payee) {
			credit(payee);
		}

	}

	static class AfterOtherWork extends Caller {

		@Override
		@Locked
		public void run(long id) {
			long[] sums = new long[2];
			for (int i = 0; i < 2; i++) {
				sums[i] += id << i;
			}
			try {
				switch ("a" + sums[1]) {
					case "a" -> throw new IllegalStateException();
					default -> credit(id);
				}
			}
			finally {
				credit(id);
			}
		}

	}

	static class PrivateHelper extends Caller {

		@Override
		@Locked
		public void run(long id) {
			help("a", id);
		}

		private void help(String note, long id) {
			if (!note.isEmpty()) {
				help(note.substring(1), id);
			}
			credit(id);
		}

	}

	static class Recursion extends Caller {

		@Override
		@Locked
		public void run(long id) {
			repeat(id, 2);
		}

		@Locked
		void repeat(long id, int times) {
			credit(id);
			if (times > 0) {
				repeat(id, times - 1);
			}
		}

	}

	static class StricterCaller extends Caller {

		@Override
		@DistributedLock(name = "account", key = "#id", fenced = true)
		public void run(long id) {
			read(id);
		}

		@DistributedLock(name = "account", key = "#id", mode = LockMode.SHARED, freshReads = false, maxHoldTime = "1m",
				condition = "#id > 0")
		void read(long id) {
			witness();
		}

	}

	static class SameOptions extends Caller {

		@Override
		@DistributedLock(name = "account", key = "#id", condition = "#id > 0", onUnavailable = OnUnavailable.PROCEED,
				minHoldTime = "1ms")
		public void run(long id) {
			same(id);
		}

		@DistributedLock(name = "account", key = "#p0", condition = "#a0 > 0", onUnavailable = OnUnavailable.PROCEED,
				minHoldTime = "1ms")
		void same(long other) {
			witness();
		}

	}

	static class ConstantKey extends Caller {

		@Override
		@DistributedLock(name = "account:7")
		public void run(long id) {
			other();
		}

		@DistributedLock(name = "account:7")
		void other() {
			witness();
		}

	}

	static class ConstantArgument extends Caller {

		@Override
		@DistributedLock(name = "account", key = "'7'")
		public void run(long id) {
			other("7");
		}

		@Locked
		void other(String id) {
			witness();
		}

	}

	static class OneOfItsKeys extends Caller {

		@Override
		@DistributedLock(name = "account", key = "{#id + 1, #id}")
		public void run(long id) {
			credit(id);
		}

	}

	static class OneOfItsLocks extends Caller {

		@Override
		@Locked
		@DistributedLock(name = "audit")
		public void run(long id) {
			credit(id);
		}

	}

	static class SameProperty extends Caller {

		@Override
		public void run(long id) {
			((SameProperty) this.self).send(new Transfer(id, 8));
		}

		@DistributedLock(name = "account", key = "#transfer.from")
		void send(Transfer transfer) {
			credit(transfer.from());
		}

	}

	static class InALambda extends Caller {

		@Override
		@Locked
		public void run(long id) {
			List.of(1, 2).forEach((time) -> credit(id));
		}

	}

	static class InAStream extends Caller {

		@Override
		@Locked
		public void run(long id) {
			Stream.of(1, 2).map((time) -> {
				credit(id);
				return time;
			}).forEach(Objects::requireNonNull);
		}

	}

	static class InALambdaThatAHelperRuns extends Caller {

		@Override
		@Locked
		public void run(long id) {
			twice(() -> credit(id));
		}

		private void twice(Runnable work) {
			work.run();
			work.run();
		}

	}

	static class InAnAnonymousClass extends Caller {

		@Override
		@Locked
		public void run(long id) {
			new Runnable() {
				@Override
				public void run() {
					credit(id);
				}
			}.run();
		}

	}

	static class FutureThatIsAwaited extends Caller {

		@Override
		@Locked
		public void run(long id) {
			later(id).join();
		}

		@Locked
		CompletableFuture<Long> later(long id) {
			witness();
			return CompletableFuture.completedFuture(id);
		}

	}

	static class FutureThatIsReturned extends Caller {

		@Override
		public void run(long id) {
			((FutureThatIsReturned) this.self).outer(id).join();
		}

		@Locked
		CompletableFuture<Long> outer(long id) {
			return later(id).thenCompose((first) -> later(id));
		}

		@Locked
		CompletableFuture<Long> later(long id) {
			witness();
			return CompletableFuture.completedFuture(id);
		}

	}

	static class ThroughItsProxy extends Caller {

		@Override
		public void run(long id) {
			this.self.credit(id);
		}

	}

	static class ReferenceToItsProxy extends Caller {

		@Override
		public void run(long id) {
			List.of(id).forEach(this.self::credit);
		}

	}

	static class OtherInstance extends Caller {

		@Override
		public void run(long id) {
			pay(this.self, id);
		}

		private void pay(Account other, long id) {
			other.credit(id);
		}

	}

	static class SuperWithTheSameLock extends Caller {

		@Override
		@Locked
		public void run(long id) {
			credit(id);
		}

		@Override
		public void credit(long id) {
			super.credit(id);
		}

	}

	static class FinalMethodOnAClassProxy extends Caller {

		@Override
		public final void run(long id) {
			credit(id);
		}

	}

	static class Bridged extends Caller implements Consumer<Long> {

		@Override
		@Locked
		public void run(long id) {
			Consumer<Long> self = this;
			self.accept(id);
		}

		@Locked
		@Override
		public void accept(Long id) {
			witness();
		}

	}

	static class DefaultMethodWithTheSameLock extends Caller implements Doubling {

		@Override
		@Locked
		public void run(long id) {
			creditTwice(id);
		}

		@Locked
		@Override
		public void creditTwice(long id) {
			Doubling.super.creditTwice(id);
		}

	}

}
