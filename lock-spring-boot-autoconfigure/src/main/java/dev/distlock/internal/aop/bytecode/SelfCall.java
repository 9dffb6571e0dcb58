package dev.distlock.internal.aop.bytecode;

import java.lang.reflect.Method;
import java.util.List;

import org.jspecify.annotations.Nullable;

/**
 * A call of a locked method on the bean itself, which passes no proxy.
 * <p>
 * A <em>term</em> is SpEL text over the caller's arguments, such as {@code #p0.id}. Equal
 * terms mean equal values, which is how the keys of two methods are compared.
 *
 * @param caller the method or constructor through which control enters the bean
 * @param inherited whether the bean inherits the caller, and could override it
 * @param holder the caller, if it is locked and the call runs before its work ends
 * @param arguments the term of each, or null where it is unknown
 * @param finalCaller whether the caller is final. A class proxy then runs the caller on
 * itself, so that the call does pass the proxy.
 */
public record SelfCall(String caller, boolean inherited, @Nullable Method holder, Method callee,
		List<@Nullable String> arguments, boolean finalCaller) {

	public static String argumentTerm(int position) {
		return "#p" + position;
	}

	public static String literalTerm(String text) {
		return "'" + text.replace("'", "''") + "'";
	}

	public String problem() {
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
