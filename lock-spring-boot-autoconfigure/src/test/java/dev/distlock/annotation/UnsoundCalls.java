package dev.distlock.annotation;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;

import dev.distlock.DistributedLock;
import dev.distlock.LockMode;
import dev.distlock.OnUnavailable;
import dev.distlock.annotation.Accounts.Account;
import dev.distlock.annotation.Accounts.Doubling;
import dev.distlock.annotation.Accounts.Locked;
import dev.distlock.annotation.Accounts.Template;
import dev.distlock.annotation.Accounts.Transfer;

/** Beans that call their own locked method, and would run it with no lock. */
final class UnsoundCalls {

	private UnsoundCalls() {
	}

	static class Direct extends Account {

		void run(long id) {
			credit(id);
		}

	}

	static class Referral extends Account {

		@Locked
		void run(long id, long referrer) {
			credit(referrer);
		}

	}

	static class BesideAnotherReference extends Account {

		void run(long id, Account other) {
			other.credit(id);
			credit(id);
		}

	}

	static class ThroughAVariable extends Account {

		void run(long id) {
			Object self = this;
			((Account) self).credit(id);
		}

	}

	static class OnOnePath extends Account {

		void run(long id, Account other) {
			((other != null) ? other : this).credit(id);
		}

	}

	static class ThroughAFinalField extends Account {

		private final Account self = this;

		void run(long id) {
			this.self.credit(id);
		}

	}

	static class ThroughAResult extends Account {

		void run(long id) {
			self().credit(id);
		}

		Account self() {
			return this;
		}

	}

	static class ThroughAStaticHelper extends Account {

		void run(long id) {
			pay(this, id);
		}

		static void pay(Account account, long id) {
			account.credit(id);
		}

	}

	static class InACatchBlock extends Account {

		void run(long id, Runnable work) {
			try {
				work.run();
			}
			catch (IllegalStateException ex) {
				credit(id);
			}
		}

	}

	static class Reassigned extends Account {

		@Locked
		void run(long id, long other) {
			if (other > 0) {
				id = other;
			}
			credit(id);
		}

	}

	static class Incremented extends Account {

		@Locked
		void run(int id) {
			for (; id < 3; id++) {
				credit(id);
			}
		}

	}

	static class Narrowed extends Account {

		@Locked
		void run(long id) {
			int narrowed = (int) id;
			credit(narrowed);
		}

	}

	static class Parsed extends Account {

		@Locked
		void run(String id) {
			credit(Long.valueOf(id));
		}

	}

	static class RecursionOnAnotherKey extends Account {

		@Locked
		void run(long id) {
			if (id > 0) {
				run(id - 1);
			}
		}

	}

	static class OtherName extends Account {

		@DistributedLock(name = "order", key = "#id")
		void run(long id) {
			credit(id);
		}

	}

	static class OtherProperty extends Account {

		@DistributedLock(name = "account", key = "#transfer.from")
		void run(Transfer transfer) {
			credit(transfer.to());
		}

	}

	static class OwnMethodName extends Account {

		@DistributedLock(key = "#root.methodName")
		void run() {
			other();
		}

		@DistributedLock(key = "#root.methodName")
		void other() {

		}

	}

	static class KeyFromABean extends Account {

		@DistributedLock(key = "@environment.getProperty('a')")
		void run() {
			other();
		}

		@DistributedLock(key = "@environment.getProperty('a')")
		void other() {

		}

	}

	static class OneOfTwoKeys extends Account {

		@Locked
		void run(long id, long other) {
			move(id, other);
		}

		@DistributedLock(name = "account", key = "{#from, #to}")
		void move(long from, long to) {

		}

	}

	static class Reader extends Account {

		@DistributedLock(name = "account", key = "#id", mode = LockMode.SHARED)
		void run(long id) {
			credit(id);
		}

	}

	static class Conditional extends Account {

		@DistributedLock(name = "account", key = "#id", condition = "#id > 0")
		void run(long id) {
			credit(id);
		}

	}

	static class Proceeding extends Account {

		@DistributedLock(name = "account", key = "#id", onUnavailable = OnUnavailable.PROCEED)
		void run(long id) {
			credit(id);
		}

	}

	static class Stale extends Account {

		@DistributedLock(name = "account", key = "#id", freshReads = false)
		void run(long id) {
			credit(id);
		}

	}

	static class Limited extends Account {

		@DistributedLock(name = "account", key = "#id", maxHoldTime = "1m")
		void run(long id) {
			credit(id);
		}

	}

	static class Unfenced extends Account {

		@Locked
		void run(long id) {
			strict(id);
		}

		@DistributedLock(name = "account", key = "#id", fenced = true)
		void strict(long id) {

		}

	}

	static class Unguarded extends Account {

		@Locked
		void run(long id) {
			strict(id);
		}

		@DistributedLock(name = "account", key = "#id", guardCommit = true)
		void strict(long id) {

		}

	}

	static class WithoutTheMinimum extends Account {

		@Locked
		void run(long id) {
			strict(id);
		}

		@DistributedLock(name = "account", key = "#id", minHoldTime = "1m")
		void strict(long id) {

		}

	}

	static class MinimumOnlyOnSuccess extends Account {

		@DistributedLock(name = "account", key = "#id", minHoldTime = "1m", minHoldOnlyOnSuccess = true)
		void run(long id) {
			strict(id);
		}

		@DistributedLock(name = "account", key = "#id", minHoldTime = "1m")
		void strict(long id) {

		}

	}

	static class SharedHelper extends Account {

		@Locked
		void locked(long id) {
			help(id);
		}

		void run(long id) {
			help(id);
		}

		private void help(long id) {
			credit(id);
		}

	}

	static class HelperThatOthersCanCall extends Account {

		@Locked
		void locked(long id) {
			run(id);
		}

		void run(long id) {
			credit(id);
		}

	}

	static class HelperThatIsTheFallback extends Account {

		@DistributedLock(name = "account", key = "#id", fallback = "run")
		void locked(long id) {
			run(id);
		}

		private void run(long id) {
			credit(id);
		}

	}

	static class InALambda extends Account {

		void run(List<Long> ids) {
			ids.forEach((id) -> credit(id));
		}

	}

	static class ByReference extends Account {

		@Locked
		void run(long id, List<Long> others) {
			others.forEach(this::credit);
		}

	}

	static class OnAnotherThread extends Account {

		@Locked
		void run(long id, Executor executor) {
			executor.execute(() -> credit(id));
		}

	}

	static class InAParallelStream extends Account {

		@Locked
		void run(long id, List<Long> times) {
			times.parallelStream().forEach((time) -> credit(id));
		}

	}

	static class InAReturnedLambda extends Account {

		@Locked
		Runnable run(long id) {
			return () -> credit(id);
		}

	}

	static class InAnAnonymousClass extends Account {

		@Locked
		void run(long id) {
			new Thread() {
				@Override
				public void run() {
					credit(id);
				}
			}.start();
		}

	}

	static class InAnInnerClass extends Account {

		Object run() {
			return new Step();
		}

		class Step {

			void take(long id) {
				credit(id);
			}

		}

	}

	static class FutureThatIsDropped extends Account {

		@Locked
		void run(long id) {
			later(id).isDone();
		}

		@Locked
		CompletableFuture<Long> later(long id) {
			return CompletableFuture.completedFuture(id);
		}

	}

	static class AsAFunction extends Account implements Runnable {

		void run(Executor executor) {
			executor.execute(this);
		}

		@Override
		@DistributedLock(name = "job")
		public void run() {

		}

	}

	static class FromADefaultMethod extends Account implements Doubling {

	}

	static class FromASuperclass extends Template {

		@Locked
		@Override
		void step(long id) {

		}

	}

	static class SuperWithAnotherLock extends Account {

		@Override
		@DistributedLock(name = "other")
		public void credit(long id) {
			super.credit(id);
		}

	}

	static class SuperOfAnotherMethod extends Account {

		final void run(long id) {
			super.credit(id);
		}

	}

	static class ThroughABridge implements Consumer<Long> {

		@Locked
		@Override
		public void accept(Long id) {

		}

		void run(long id) {
			Consumer<Long> self = this;
			self.accept(id);
		}

	}

}
