package dev.distlock.internal.aop;

import java.lang.reflect.Method;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

import org.jspecify.annotations.Nullable;

import org.springframework.core.DefaultParameterNameDiscoverer;
import org.springframework.core.KotlinDetector;
import org.springframework.core.ParameterNameDiscoverer;

/** The variables by which an expression can name a method's arguments. */
final class Parameters {

	private static final ParameterNameDiscoverer NAMES = new DefaultParameterNameDiscoverer();

	final Method method;

	private final Map<String, Integer> positions = new LinkedHashMap<>();

	private final boolean nameless;

	/** The names of the method that runs fill the gaps of the one that is annotated. */
	Parameters(Method annotated, Method running) {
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

	/** Returns null for an unknown variable, which is written with its {@code #}. */
	@Nullable Integer positionOf(String variable) {
		return this.positions.get(variable);
	}

	String advice() {
		return this.nameless
				? "the class has no parameter names. Compile it with -parameters, or write #p0 for the first"
				: "the known variables are " + this.positions.keySet() + ". Use one of them";
	}

	/** A suspend function's continuation is not the caller's argument. */
	static int countOf(Method method) {
		return method.getParameterCount() - (KotlinDetector.isSuspendingFunction(method) ? 1 : 0);
	}

}
