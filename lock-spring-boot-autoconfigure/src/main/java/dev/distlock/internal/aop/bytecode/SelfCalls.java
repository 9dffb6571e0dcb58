package dev.distlock.internal.aop.bytecode;

import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

import dev.distlock.internal.aop.bytecode.ValueResolver.Frame;
import dev.distlock.internal.aop.bytecode.ValueResolver.Value;
import org.jspecify.annotations.Nullable;

import org.springframework.asm.Opcodes;
import org.springframework.asm.Type;
import org.springframework.core.KotlinDetector;
import org.springframework.util.ClassUtils;

/**
 * Finds a bean's calls of its own locked methods. From each method that others can call,
 * it follows {@code this} and the method's arguments through the bytecode: into helpers,
 * lambdas and the objects that are created around {@code this}.
 */
public final class SelfCalls {

	/** After so many different calls of a method, its arguments count as unknown. */
	private static final int MAX_VISITS = 100;

	private final Class<?> type;

	private final Predicate<Method> isLocked;

	private final Predicate<Class<?>> isPending;

	private final ClassFiles files;

	private final ValueResolver values;

	private final Lifetimes lifetimes;

	private final Set<SelfCall> found = new LinkedHashSet<>();

	private final Set<MethodCode> reached = new HashSet<>();

	/**
	 * The entries that hold no lock share these, since each would find the same calls.
	 */
	private final Map<MethodCode, Set<Visit>> unlockedVisits = new HashMap<>();

	/**
	 * Prepares one search of a bean's class.
	 * @param isLocked whether a method has a lock
	 * @param isPending whether a returned type, such as a future, may still be working
	 */
	public SelfCalls(Class<?> type, Predicate<Method> isLocked, Predicate<Class<?>> isPending) {
		this.type = type;
		this.isLocked = isLocked;
		this.isPending = isPending;
		this.files = new ClassFiles(type.getClassLoader());
		this.values = new ValueResolver(this.files, type);
		this.lifetimes = new Lifetimes(this.files);
	}

	/**
	 * Starts from each method that code outside the bean can call.
	 * @param calledOnTarget picks the methods that are called on the bare bean even if
	 * they are private or final, such as callbacks
	 */
	public List<SelfCall> find(Predicate<Method> calledOnTarget) {
		Value bean = this.values.bean();
		List<MethodCode> methods = this.files.methodsOf(this.type)
			.stream()
			.filter((code) -> !code.is(Opcodes.ACC_STATIC | Opcodes.ACC_SYNTHETIC | Opcodes.ACC_ABSTRACT))
			.toList();
		List<MethodCode> helpers = new ArrayList<>();
		for (MethodCode code : methods) {
			Method method = code.reflected();
			boolean onTarget = method == null || calledOnTarget.test(method);
			if (onTarget || !code.is(Opcodes.ACC_PRIVATE)) {
				new Entry(code, !onTarget && code.is(Opcodes.ACC_FINAL)).explore(bean);
			}
			else {
				helpers.add(code);
			}
		}
		// A private method that the class never calls is there for reflection.
		helpers.removeIf(this.reached::contains);
		helpers.forEach((code) -> new Entry(code, false).explore(bean));
		return List.copyOf(this.found);
	}

	private @Nullable Method ifLocked(MethodCode code) {
		Method method = code.is(Opcodes.ACC_SYNTHETIC | Opcodes.ACC_STATIC) ? null : code.reflected();
		return (method != null && this.isLocked.test(method)) ? method : null;
	}

	/**
	 * One way in which a method is reached.
	 *
	 * @param held whether it runs under the entry's lock
	 * @param returnCounts whether that lock is kept until the method's result has ended
	 */
	private record Visit(Frame frame, boolean held, boolean returnCounts) {
	}

	/**
	 * Searches all the code that can run once a caller has entered one of the bean's
	 * methods.
	 */
	private final class Entry {

		private final MethodCode code;

		private final @Nullable Method locked;

		private final boolean runsOnClassProxy;

		private final Map<MethodCode, Set<Visit>> visits;

		private final Deque<Visit> open = new ArrayDeque<>();

		Entry(MethodCode code, boolean runsOnClassProxy) {
			this.code = code;
			this.locked = ifLocked(code);
			this.runsOnClassProxy = runsOnClassProxy;
			this.visits = (this.locked == null && !runsOnClassProxy) ? SelfCalls.this.unlockedVisits : new HashMap<>();
		}

		void explore(Value bean) {
			List<Value> arguments = new ArrayList<>(List.of(bean));
			for (int i = 0; this.locked != null && i < this.locked.getParameterCount(); i++) {
				arguments.add(Value.of(SelfCall.argumentTerm(i)));
			}
			schedule(new Visit(Frame.of(this.code, arguments), this.locked != null,
					this.locked != null && (SelfCalls.this.isPending.test(this.locked.getReturnType())
							|| KotlinDetector.isSuspendingFunction(this.locked))));
			while (!this.open.isEmpty()) {
				Visit visit = this.open.remove();
				visit.frame.method().instructions().forEach((instruction) -> follow(instruction, visit));
			}
		}

		private void schedule(Visit visit) {
			MethodCode method = visit.frame.method();
			SelfCalls.this.reached.add(method);
			Set<Visit> earlier = this.visits.computeIfAbsent(method, (first) -> new HashSet<>());
			Visit bounded = (visit.held && earlier.size() < MAX_VISITS) ? visit
					: new Visit(new Frame(method, visit.frame.arguments().stream().map(Value::withoutTerms).toList()),
							visit.held, visit.returnCounts);
			if (earlier.size() < 2 * MAX_VISITS && earlier.add(bounded)) {
				this.open.add(bounded);
			}
		}

		private void follow(Instruction instruction, Visit visit) {
			if (instruction.opcode == Opcodes.NEW) {
				followObject(instruction, visit);
			}
			else if (instruction.isCall() || instruction.opcode == Instruction.LAMBDA) {
				List<Value> inputs = SelfCalls.this.values.inputsOf(instruction, visit.frame);
				MethodCode callee = SelfCalls.this.values.calleeOf(instruction.member, inputs);
				if (callee != null) {
					followCall(instruction, callee, inputs, visit);
				}
				else if (instruction.isCall()) {
					followFunctions(instruction, inputs);
				}
			}
		}

		private void followCall(Instruction call, MethodCode callee, List<Value> inputs, Visit visit) {
			boolean lambda = call.opcode == Instruction.LAMBDA;
			boolean held = lambda ? staysInside(call, visit) : visit.held;
			boolean awaited = held && (lambda ? !call.member.descriptor().endsWith(")V")
					: SelfCalls.this.lifetimes.isAwaited(visit.frame.method(), call, visit.returnCounts));
			if (callee.is(Opcodes.ACC_SYNTHETIC) && callee.name().endsWith("$default")) {
				// Skip the stub that fills in default arguments. Kotlin passes it null or
				// zero for an omitted argument, which counts as unknown here.
				callee.instructions()
					.stream()
					.filter((real) -> real.hasReceiver() && callee.name().equals(real.member.name() + "$default"))
					.forEach((real) -> enter(real.member, inputs.subList(0, real.inputs.size()), held, awaited));
			}
			else {
				enter(call.member.virtual(), new Visit(Frame.of(callee, inputs), held, awaited));
			}
		}

		/** The bean may be passed as a function, as in {@code executor.execute(this)}. */
		private void followFunctions(Instruction call, List<Value> inputs) {
			Type[] parameters = Type.getArgumentTypes(call.member.descriptor());
			for (int i = 0; i < parameters.length; i++) {
				Value argument = inputs.get(inputs.size() - parameters.length + i);
				Class<?> type = argument.isBean() ? SelfCalls.this.files.load(parameters[i].getInternalName())
						: Object.class;
				if (type.isAnnotationPresent(FunctionalInterface.class)) {
					Stream.of(type.getMethods())
						.filter((method) -> Modifier.isAbstract(method.getModifiers()))
						.map((method) -> new Instruction.Member(Type.getInternalName(type), method.getName(),
								Type.getMethodDescriptor(method), true))
						.forEach((function) -> enter(function, List.of(argument), false, false));
				}
			}
		}

		/** Others may call any method of an object that holds the bean. */
		private void followObject(Instruction creation, Visit visit) {
			Value object = SelfCalls.this.values.madeBy(creation, visit.frame, 0);
			Class<?> type = object.type();
			if (type == null || isOwnCopy(type, visit.frame.method())) {
				return;
			}
			boolean held = staysInside(creation, visit);
			for (MethodCode method : SelfCalls.this.files.methodsOf(type)) {
				if (!method.is(Opcodes.ACC_STATIC | Opcodes.ACC_PRIVATE) && !method.isConstructor()) {
					schedule(new Visit(Frame.of(method, List.of(object)), held, held));
				}
			}
		}

		private boolean staysInside(Instruction value, Visit visit) {
			return visit.held && SelfCalls.this.lifetimes.staysInside(visit.frame.method(), value, visit.returnCounts);
		}

		private void enter(Instruction.Member call, List<Value> inputs, boolean held, boolean awaited) {
			MethodCode callee = SelfCalls.this.values.calleeOf(call, inputs);
			if (callee != null) {
				enter(call.virtual(), new Visit(Frame.of(callee, inputs), held, awaited));
			}
		}

		private void enter(boolean virtual, Visit visit) {
			List<Value> inputs = visit.frame.arguments();
			Method callee = inputs.get(0).isBean() ? ifLocked(visit.frame.method()) : null;
			if (callee != null) {
				boolean held = visit.held
						&& (visit.returnCounts || !SelfCalls.this.isPending.test(callee.getReturnType()));
				String caller = ClassUtils.getShortName(this.code.owner())
						+ (this.code.isConstructor() ? "'s constructor" : "." + this.code.name());
				boolean inherited = this.code.owner() != inputs.get(0).type() && !this.code.isConstructor()
						&& !this.code.is(Opcodes.ACC_FINAL | Opcodes.ACC_PRIVATE);
				SelfCalls.this.found.add(new SelfCall(caller, inherited, held ? this.locked : null, callee,
						inputs.stream().skip(1).map(Value::term).toList(), this.runsOnClassProxy && virtual));
			}
			// A self-call with no lock is refused, so what it calls does not matter.
			if (callee == null || visit.held) {
				schedule(visit);
			}
		}

		/** A suspend lambda copies itself in order to run. */
		private static boolean isOwnCopy(Class<?> type, MethodCode creator) {
			return creator.owner() == type && creator.name().equals("create") && KotlinDetector.isKotlinType(type);
		}

	}

}
