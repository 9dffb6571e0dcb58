package dev.distlock.internal.aop.bytecode;

import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

import org.jspecify.annotations.Nullable;

import org.springframework.asm.Opcodes;
import org.springframework.asm.Type;
import org.springframework.util.StringUtils;

/** Tells what an instruction's input is, given what its method was called with. */
final class ValueResolver {

	/** Limits how far a value is followed, through fields, getters and results. */
	private static final int MAX_DEPTH = 5;

	private static final Pattern GETTER = Pattern.compile("(?:get|is)([A-Z].*)");

	private final ClassFiles files;

	private final Class<?> beanType;

	ValueResolver(ClassFiles files, Class<?> beanType) {
		this.beanType = beanType;
		this.files = files;
	}

	List<Value> inputsOf(Instruction instruction, Frame frame) {
		return inputsOf(instruction, frame, 0);
	}

	private List<Value> inputsOf(Instruction instruction, Frame frame, int depth) {
		return instruction.inputs.stream().map((origins) -> oneOf(origins, frame, depth)).toList();
	}

	/**
	 * Merges the paths to a value. It counts as the bean if it is so on any path, but has
	 * a term only if all paths agree.
	 */
	private Value oneOf(Set<Instruction> origins, Frame frame, int depth) {
		List<Value> values = origins.stream().map((origin) -> madeBy(origin, frame, depth)).distinct().toList();
		return (values.size() == 1) ? values.get(0)
				: values.stream().filter(Value::leadsToBean).findFirst().orElse(Value.UNKNOWN).withoutTerms();
	}

	Value madeBy(Instruction origin, Frame frame, int depth) {
		if (origin.opcode == Instruction.PARAMETER) {
			return frame.arguments().get(origin.number());
		}
		if (origin.opcode == Opcodes.LDC && origin.operand instanceof String text) {
			return Value.of(SelfCall.literalTerm(text));
		}
		if (depth >= MAX_DEPTH) {
			return Value.UNKNOWN;
		}
		if (origin.opcode == Opcodes.GETFIELD) {
			Value owner = oneOf(origin.inputs.get(0), frame, depth + 1);
			Value field = owner.fields().getOrDefault(origin.member.name(), Value.UNKNOWN);
			return field.isBean() && owner.isBean() ? owner : field;
		}
		if (origin.opcode == Opcodes.NEW) {
			return created(origin, frame, depth + 1);
		}
		return origin.isCall() ? resultOf(origin, frame, depth + 1) : Value.UNKNOWN;
	}

	/**
	 * Resolves the result of an argument's getter, or of a method that returns the bean.
	 */
	private Value resultOf(Instruction call, Frame frame, int depth) {
		if (call.hasReceiver() && call.inputs.size() == 1) {
			Value receiver = oneOf(call.inputs.get(0), frame, depth);
			if (receiver.term() != null) {
				return propertyOf(receiver, call.member);
			}
		}
		Type result = Type.getReturnType(call.member.descriptor());
		if (result.getSort() != Type.OBJECT
				|| !this.files.load(result.getInternalName()).isAssignableFrom(this.beanType)) {
			return Value.UNKNOWN;
		}
		List<Value> inputs = inputsOf(call, frame, depth);
		MethodCode callee = calleeOf(call.member, inputs);
		return (callee == null) ? Value.UNKNOWN
				: oneOf(callee.all(Opcodes.ARETURN)
					.flatMap((exit) -> exit.inputs.get(0).stream())
					.collect(Collectors.toCollection(LinkedHashSet::new)), new Frame(callee, inputs), depth);
	}

	private Value propertyOf(Value owner, Instruction.Member call) {
		Matcher getter = GETTER.matcher(call.name());
		if (getter.matches()) {
			return Value.of(owner.term() + "." + StringUtils.uncapitalizeAsProperty(getter.group(1)));
		}
		return this.files.load(call.owner()).isRecord() ? Value.of(owner.term() + "." + call.name()) : Value.UNKNOWN;
	}

	/**
	 * Returns the method that runs, if that is certain and the bean goes into it. An
	 * object that holds the bean is followed only into its own methods and into
	 * constructors.
	 */
	@Nullable MethodCode calleeOf(Instruction.Member call, List<Value> inputs) {
		if (inputs.stream().noneMatch(Value::leadsToBean)) {
			return null;
		}
		Class<?> receiver = inputs.get(0).type();
		MethodCode callee = this.files.resolve(call, receiver);
		if (callee == null || (receiver == null && call.virtual() && !callee.is(Opcodes.ACC_PRIVATE))) {
			return null;
		}
		boolean own = receiver != null && callee.owner().isAssignableFrom(receiver);
		return (own || call.isConstructor() || inputs.stream().anyMatch(Value::isBean)) ? callee : null;
	}

	/** Resolves a new object, if it keeps the bean in a field, as an inner class does. */
	private Value created(Instruction creation, Frame frame, int depth) {
		Map<String, Value> fields = new HashMap<>();
		frame.method()
			.usesOf(creation)
			.filter((use) -> use.member.isConstructor() && use.inputs.get(0).contains(creation))
			.forEach((constructor) -> construct(constructor, frame, fields, depth));
		if (fields.values().stream().noneMatch(Value::leadsToBean)
				|| fields.values().stream().anyMatch((field) -> field.nesting() >= MAX_DEPTH)) {
			return Value.UNKNOWN;
		}
		Class<?> type = this.files.load(String.valueOf(creation.operand));
		// A continuation calls its suspend function only to resume it, not as a new call.
		boolean resumes = String.valueOf(type.getSuperclass())
			.matches("class kotlin\\.coroutines\\..*ContinuationImpl");
		return resumes ? Value.UNKNOWN : new Value(null, type, false, fields);
	}

	private void construct(Instruction call, Frame caller, Map<String, Value> fields, int depth) {
		List<Value> inputs = new ArrayList<>(List.of(Value.UNKNOWN));
		call.inputs.stream().skip(1).forEach((origins) -> inputs.add(oneOf(origins, caller, depth)));
		MethodCode constructor = calleeOf(call.member, inputs);
		if (constructor != null) {
			collectFields(new Frame(constructor, inputs), fields, depth);
		}
	}

	/** Returns the bean, with the final fields in which it keeps itself. */
	Value bean() {
		Value bare = new Value(null, this.beanType, true, Map.of());
		Map<String, Value> fields = new HashMap<>();
		this.files.methodsOf(this.beanType)
			.stream()
			.filter(MethodCode::isConstructor)
			.forEach((constructor) -> collectFields(Frame.of(constructor, List.of(bare)), fields, 0));
		fields.values().removeIf((field) -> !field.isBean());
		return new Value(null, this.beanType, true, fields);
	}

	/** Only a final field is sure to keep what the constructor gave it. */
	private void collectFields(Frame constructor, Map<String, Value> fields, int depth) {
		MethodCode code = constructor.method();
		Instruction self = code.parameters().get(0);
		code.usesOf(self).filter((use) -> use.inputs.get(0).contains(self)).forEach((use) -> {
			if (use.member.isConstructor()) {
				construct(use, constructor, fields, depth);
			}
			else if (use.opcode == Opcodes.PUTFIELD && isFinal(code.owner(), use.member.name())) {
				fields.put(use.member.name(), oneOf(use.inputs.get(1), constructor, depth));
			}
		});
	}

	private static boolean isFinal(Class<?> owner, String field) {
		try {
			return Modifier.isFinal(owner.getDeclaredField(field).getModifiers());
		}
		catch (NoSuchFieldException | LinkageError inheritedOrOptionalLibraryIsAbsent) {
			return false;
		}
	}

	/**
	 * What is known of a value.
	 *
	 * @param term how a key would name the value: see {@link SelfCall}
	 * @param type the exact class of the bean, or of an object that holds the bean
	 * @param fields the final fields of such an object
	 */
	record Value(@Nullable String term, @Nullable Class<?> type, boolean isBean, Map<String, Value> fields) {

		static final Value UNKNOWN = new Value(null, null, false, Map.of());

		static Value of(String term) {
			return new Value(term, null, false, Map.of());
		}

		boolean leadsToBean() {
			return this.type != null;
		}

		Value withoutTerms() {
			Map<String, Value> bare = new HashMap<>(this.fields);
			bare.replaceAll((name, field) -> field.withoutTerms());
			return new Value(null, this.type, this.isBean, bare);
		}

		private int nesting() {
			return this.fields.values().stream().mapToInt((field) -> field.nesting() + 1).max().orElse(0);
		}

	}

	/** A method, with a value for each of its parameters. */
	record Frame(MethodCode method, List<Value> arguments) {

		/** The remaining arguments are unknown. */
		static Frame of(MethodCode method, List<Value> first) {
			return new Frame(method,
					IntStream.range(0, method.parameters().size())
						.mapToObj((i) -> (i < first.size()) ? first.get(i) : Value.UNKNOWN)
						.toList());
		}

	}

}
