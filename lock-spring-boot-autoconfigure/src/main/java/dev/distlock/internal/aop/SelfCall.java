package dev.distlock.internal.aop;

import java.lang.reflect.Method;
import java.util.List;
import java.util.function.Function;

import org.jspecify.annotations.Nullable;

/**
 * A call of a locked method on the bean itself, which passes no proxy.
 *
 * @param caller the method or constructor through which control enters the bean
 * @param inherited whether the bean inherits the caller, and could override it
 * @param holder the caller, if it is locked and the call runs before its work ends
 * @param arguments each as an expression over the caller's arguments, or null if unknown
 * @param finalCaller whether a class proxy runs the call on itself, and so locks it
 */
record SelfCall(String caller, boolean inherited, @Nullable Method holder, Method callee,
		List<@Nullable String> arguments, boolean finalCaller) {

	/** Whether the caller's locks provably do all that those of the callee would. */
	boolean isCovered(Function<Method, LockOperation> operations) {
		if (this.holder == null) {
			return false;
		}
		List<DeclaredLock> held = operations.apply(this.holder).locks();
		return operations.apply(this.callee)
			.locks()
			.stream()
			.allMatch((needed) -> needed.isCoveredBy(held, this.arguments));
	}

	String problem() {
		String unproven = (this.holder != null)
				? ", and the caller's own lock is not provably on the same key with options as strict" : "";
		return "the call from " + this.caller + " in the same bean passes no proxy, and takes no lock" + unproven + ". "
				+ firstFix() + " the bean into itself with @Lazy and call it through that field, "
				+ "move the call to another bean, or set distributed-lock.advice-mode=aspectj";
	}

	/** A call of super, or in a library's class, cannot be sent through the proxy. */
	private String firstFix() {
		if (this.holder != null && this.holder.getName().equals(this.callee.getName())
				&& this.holder.getDeclaringClass() != this.callee.getDeclaringClass()) {
			return "Repeat this lock on the caller and pass its arguments on unchanged, or inject";
		}
		return this.inherited ? "Override the caller and give it this lock, or inject" : "Inject";
	}

}
