package dev.distlock.internal.aop.bytecode;

import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;

import org.springframework.asm.Label;
import org.springframework.asm.Opcodes;
import org.springframework.asm.Type;

/**
 * One instruction of a method's bytecode. It also stands for the value that it leaves on
 * the stack, so a value's origin is a set of instructions.
 */
final class Instruction {

	/** In place of an opcode: a parameter's value on entry. */
	static final int PARAMETER = -1;

	/** In place of an opcode: the creation of a lambda or of a method reference. */
	static final int LAMBDA = -2;

	final int opcode;

	/** A local variable's slot, a parameter's position, a constant or a new class. */
	final @Nullable Object operand;

	/** The field or the method that it uses. For a lambda, that is its body. */
	final Member member;

	/** The stack slots of each input, the receiver first. */
	final int[] inputSizes;

	final int resultSize;

	/** For each input, the instructions that may have made it. */
	final List<Set<Instruction>> inputs = new ArrayList<>();

	final List<Label> jumps = new ArrayList<>();

	/**
	 * @param effect a method descriptor of what it takes from the stack and leaves there
	 */
	Instruction(int opcode, @Nullable Object operand, Member member, String effect) {
		this.opcode = opcode;
		this.operand = operand;
		this.member = member;
		this.inputSizes = Stream.of(Type.getArgumentTypes(effect)).mapToInt(Type::getSize).toArray();
		this.resultSize = Type.getReturnType(effect).getSize();
		for (int i = 0; i < this.inputSizes.length; i++) {
			this.inputs.add(new LinkedHashSet<>());
		}
	}

	int number() {
		return (Integer) Objects.requireNonNull(this.operand);
	}

	boolean isCall() {
		return this.opcode >= Opcodes.INVOKEVIRTUAL && this.opcode <= Opcodes.INVOKEINTERFACE;
	}

	boolean hasReceiver() {
		return isCall() && this.opcode != Opcodes.INVOKESTATIC;
	}

	/**
	 * A field or a method, as a class file names it.
	 *
	 * @param virtual whether the receiver's class picks the method
	 */
	record Member(String owner, String name, String descriptor, boolean virtual) {

		static final Member NONE = new Member("", "", "", false);

		boolean isConstructor() {
			return this.name.equals("<init>");
		}

		/** Matches against text such as {@code java/util/List.add}. */
		boolean matches(Pattern names) {
			return names.matcher(this.owner + "." + this.name).matches();
		}

	}

}
