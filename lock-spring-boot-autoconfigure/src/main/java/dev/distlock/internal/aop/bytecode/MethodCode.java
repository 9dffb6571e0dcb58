package dev.distlock.internal.aop.bytecode;

import java.lang.reflect.Method;
import java.util.List;
import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;

import org.springframework.asm.Type;
import org.springframework.util.ReflectionUtils;

/**
 * One method of a class file.
 *
 * @param parameters with the receiver first, unless the method is static
 * @param instructions none for an abstract method
 */
record MethodCode(Class<?> owner, int access, String name, String descriptor, List<Instruction> parameters,
		List<Instruction> instructions) {

	@Override
	public boolean equals(@Nullable Object other) {
		return this == other;
	}

	/** By identity: a generated hash code would go through all instructions. */
	@Override
	public int hashCode() {
		return System.identityHashCode(this);
	}

	/** Whether it has any of these access flags. */
	boolean is(int flags) {
		return (this.access & flags) != 0;
	}

	boolean isConstructor() {
		return this.name.equals("<init>");
	}

	Stream<Instruction> all(int opcode) {
		return this.instructions.stream().filter((instruction) -> instruction.opcode == opcode);
	}

	Stream<Instruction> usesOf(Instruction value) {
		return this.instructions.stream()
			.filter((use) -> use.inputs.stream().anyMatch((input) -> input.contains(value)));
	}

	/** Returns null for a constructor. */
	@Nullable Method reflected() {
		return Stream.of(ReflectionUtils.getDeclaredMethods(this.owner))
			.filter((method) -> method.getName().equals(this.name)
					&& Type.getMethodDescriptor(method).equals(this.descriptor))
			.findFirst()
			.orElse(null);
	}

}
