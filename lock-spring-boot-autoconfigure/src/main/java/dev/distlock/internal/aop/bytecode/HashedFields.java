package dev.distlock.internal.aop.bytecode;

import java.lang.reflect.Field;
import java.lang.reflect.RecordComponent;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

import org.springframework.asm.Opcodes;
import org.springframework.util.StringUtils;

/** Reads from a class's {@code hashCode} method which fields it takes in. */
public final class HashedFields {

	private static final ClassValue<Set<String>> NAMES = new ClassValue<>() {
		@Override
		protected Set<String> computeValue(Class<?> type) {
			return read(type);
		}
	};

	private HashedFields() {
	}

	public static boolean include(Class<?> type, Field field) {
		return NAMES.get(type).contains(field.getName());
	}

	private static Set<String> read(Class<?> type) {
		MethodCode hash = new ClassFiles(type.getClassLoader())
			.resolve(new Instruction.Member("java/lang/Object", "hashCode", "()I", true), type);
		if (hash == null) {
			return Set.of();
		}
		if (type.isRecord() && hash.all(Opcodes.INVOKEDYNAMIC).findAny().isPresent()) {
			return Stream.of(type.getRecordComponents()).map(RecordComponent::getName).collect(Collectors.toSet());
		}
		// A value that is stored in an array is taken for an argument of Objects.hash.
		return hash.instructions()
			.stream()
			.filter((use) -> use.opcode == Opcodes.AASTORE
					|| (use.member.name().equals("hashCode") && !use.member.owner().equals("java/util/Arrays")))
			.flatMap((use) -> use.inputs.get(use.inputs.size() - 1).stream())
			.map((origin) -> StringUtils.uncapitalizeAsProperty(origin.member.name().replaceFirst("^get(?=[A-Z])", "")))
			.collect(Collectors.toSet());
	}

}
