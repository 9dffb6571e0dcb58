package dev.distlock.internal.aop;

import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.lang.reflect.RecordComponent;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;

import org.springframework.asm.Opcodes;
import org.springframework.util.ReflectionUtils;
import org.springframework.util.StringUtils;

/**
 * Refuses a hash code that takes in an identity hash, such as that of an enum, and so
 * differs between instances.
 */
final class Hashes {

	private static final int MAX_DEPTH = 4;

	private static final ClassValue<List<Field>> HASHED_FIELDS = new ClassValue<>() {
		@Override
		protected List<Field> computeValue(Class<?> type) {
			Set<String> names = hashedNames(type);
			List<Field> fields = new ArrayList<>();
			ReflectionUtils.doWithFields(type, fields::add, (field) -> !Modifier.isStatic(field.getModifiers())
					&& names.contains(field.getName()) && field.trySetAccessible());
			return fields;
		}
	};

	private Hashes() {
	}

	static void check(Object value) {
		check(value, 0);
	}

	private static void check(@Nullable Object value, int depth) {
		if (value == null || depth >= MAX_DEPTH) {
			return;
		}
		if (value.hashCode() == System.identityHashCode(value)) {
			throw KeyValues.identityHash(KeyValues.PART, value);
		}
		if (Parts.isContainer(value) || value instanceof Optional || value instanceof Map.Entry) {
			Parts.inside(value).forEach((part) -> check(part, depth + 1));
		}
		else {
			HASHED_FIELDS.get(value.getClass())
				.forEach((field) -> check(ReflectionUtils.getField(field, value), depth + 1));
		}
	}

	/** Reads from the class's hashCode method which fields and properties it hashes. */
	private static Set<String> hashedNames(Class<?> type) {
		MethodCode hash = new ClassFiles(type.getClassLoader())
			.resolve(new Instruction.Member("java/lang/Object", "hashCode", "()I", true), type);
		if (hash == null) {
			return Set.of();
		}
		if (type.isRecord() && hash.all(Opcodes.INVOKEDYNAMIC).findAny().isPresent()) {
			return Stream.of(type.getRecordComponents()).map(RecordComponent::getName).collect(Collectors.toSet());
		}
		// An array's elements are the arguments of Objects.hash.
		return hash.instructions()
			.stream()
			.filter((use) -> use.opcode == Opcodes.AASTORE
					|| (use.member.name().equals("hashCode") && !use.member.owner().equals("java/util/Arrays")))
			.flatMap((use) -> use.inputs.get(use.inputs.size() - 1).stream())
			.map((origin) -> StringUtils.uncapitalizeAsProperty(origin.member.name().replaceFirst("^get(?=[A-Z])", "")))
			.collect(Collectors.toSet());
	}

}
