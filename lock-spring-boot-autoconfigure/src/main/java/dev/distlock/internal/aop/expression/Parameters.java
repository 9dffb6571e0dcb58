package dev.distlock.internal.aop.expression;

import java.lang.reflect.Method;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

import org.jspecify.annotations.Nullable;

import org.springframework.core.DefaultParameterNameDiscoverer;
import org.springframework.core.KotlinDetector;
import org.springframework.core.ParameterNameDiscoverer;

/** The variables by which an expression can name a method's arguments. */
public final class Parameters {

	private static final ParameterNameDiscoverer NAMES = new DefaultParameterNameDiscoverer();

	final Method method;

	private final Map<String, Integer> positions = new LinkedHashMap<>();

	private final boolean nameless;

	/**
	 * The two methods differ if an interface carries the annotation. The parameter names
	 * of both are known, and those of the annotated method win.
	 */
	public Parameters(Method annotated, Method running) {
		this.method = running;
		int count = countOf(running);
		for (Method source : List.of(annotated, running)) {
			@Nullable String[] names = NAMES.getParameterNames(source);
			for (int i = 0; names != null && i < Math.min(names.length, count); i++) {
				this.positions.putIfAbsent("#" + names[i], i);
			}
		}
		this.nameless = count > 0 && this.positions.isEmpty();
		for (int i = 0; i < count; i++) {
			this.positions.putIfAbsent("#p" + i, i);
			this.positions.putIfAbsent("#a" + i, i);
		}
	}

	/** Takes a variable such as {@code #id}, and returns null if it is unknown. */
	@Nullable Integer positionOf(String variable) {
		return this.positions.get(variable);
	}

	String advice() {
		return this.nameless
				? "the class has no parameter names. Compile it with -parameters, or write #p0 for the first"
				: "the known variables are " + this.positions.keySet() + ". Use one of them";
	}

	/** A suspend function's continuation is not the caller's argument. */
	public static int countOf(Method method) {
		return method.getParameterCount() - (KotlinDetector.isSuspendingFunction(method) ? 1 : 0);
	}

}
