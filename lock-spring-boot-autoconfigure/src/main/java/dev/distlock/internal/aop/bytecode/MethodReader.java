package dev.distlock.internal.aop.bytecode;

import java.util.List;

import org.jspecify.annotations.Nullable;

import org.springframework.asm.ConstantDynamic;
import org.springframework.asm.Handle;
import org.springframework.asm.Label;
import org.springframework.asm.MethodVisitor;
import org.springframework.asm.Opcodes;
import org.springframework.asm.SpringAsmInfo;

/** Lists a method's instructions, each with its effect on the stack. */
final class MethodReader extends MethodVisitor {

	private final List<Instruction> code;

	private final ValueFlow flow;

	/** Whether the method is Kotlin's state machine for a coroutine. */
	private boolean suspends;

	MethodReader(MethodCode method) {
		super(SpringAsmInfo.ASM_VERSION);
		this.code = method.instructions();
		this.flow = new ValueFlow(method);
	}

	@Override
	public void visitInsn(int opcode) {
		add(opcode, null, effectOf(opcode));
	}

	@Override
	public void visitIntInsn(int opcode, int operand) {
		add(opcode, null, (opcode == Opcodes.NEWARRAY) ? "(I)I" : "()I");
	}

	@Override
	public void visitVarInsn(int opcode, int slot) {
		add(opcode, slot, "()V");
	}

	@Override
	public void visitIincInsn(int slot, int increment) {
		add(Opcodes.IADD, null, "()I");
		visitVarInsn(Opcodes.ISTORE, slot);
	}

	@Override
	public void visitLdcInsn(Object value) {
		boolean wide = value instanceof Long || value instanceof Double
				|| (value instanceof ConstantDynamic constant && constant.getSize() == 2);
		add(Opcodes.LDC, value, wide ? "()J" : "()I");
	}

	@Override
	public void visitTypeInsn(int opcode, String type) {
		add(opcode, type, (opcode == Opcodes.NEW) ? "()I" : "(I)I");
	}

	@Override
	public void visitMultiANewArrayInsn(String type, int dimensions) {
		add(Opcodes.ANEWARRAY, null, "(" + "I".repeat(dimensions) + ")I");
	}

	@Override
	public void visitFieldInsn(int opcode, String owner, String name, String type) {
		String effect = switch (opcode) {
			case Opcodes.GETSTATIC -> "()" + type;
			case Opcodes.PUTSTATIC -> "(" + type + ")V";
			case Opcodes.GETFIELD -> "(I)" + type;
			default -> "(I" + type + ")V";
		};
		this.code.add(new Instruction(opcode, null, new Instruction.Member(owner, name, type, false), effect));
	}

	@Override
	public void visitMethodInsn(int opcode, String owner, String name, String descriptor, boolean isInterface) {
		this.suspends |= name.equals("getCOROUTINE_SUSPENDED");
		boolean virtual = opcode == Opcodes.INVOKEVIRTUAL || opcode == Opcodes.INVOKEINTERFACE;
		this.code.add(new Instruction(opcode, null, new Instruction.Member(owner, name, descriptor, virtual),
				(opcode == Opcodes.INVOKESTATIC) ? descriptor : "(I" + descriptor.substring(1)));
	}

	@Override
	public void visitInvokeDynamicInsn(String name, String descriptor, Handle bootstrap, Object... arguments) {
		if (bootstrap.getOwner().equals("java/lang/invoke/LambdaMetafactory") && arguments[1] instanceof Handle body) {
			boolean virtual = body.getTag() == Opcodes.H_INVOKEVIRTUAL || body.getTag() == Opcodes.H_INVOKEINTERFACE;
			this.code.add(new Instruction(Instruction.LAMBDA, null,
					new Instruction.Member(body.getOwner(), body.getName(), body.getDesc(), virtual), descriptor));
		}
		else {
			add(Opcodes.INVOKEDYNAMIC, null, descriptor);
		}
	}

	@Override
	public void visitJumpInsn(int opcode, Label target) {
		boolean compares = opcode >= Opcodes.IF_ICMPEQ && opcode <= Opcodes.IF_ACMPNE;
		boolean always = opcode == Opcodes.GOTO || opcode == Opcodes.JSR;
		add(opcode, null, compares ? "(II)V" : always ? "()V" : "(I)V").jumps.add(target);
	}

	@Override
	public void visitTableSwitchInsn(int min, int max, Label otherwise, Label... cases) {
		if (this.suspends && this.code.get(this.code.size() - 1).member.name().equals("label")) {
			// Follow only the first case, which starts the coroutine. The others resume
			// it: they restore its variables, and then join the code of the first.
			addSwitch(cases[0]);
		}
		else {
			addSwitch(otherwise, cases);
		}
	}

	@Override
	public void visitLookupSwitchInsn(Label otherwise, int[] keys, Label[] cases) {
		addSwitch(otherwise, cases);
	}

	private void addSwitch(Label otherwise, Label... cases) {
		List<Label> jumps = add(Opcodes.TABLESWITCH, null, "(I)V").jumps;
		jumps.add(otherwise);
		jumps.addAll(List.of(cases));
	}

	@Override
	public void visitLabel(Label label) {
		this.flow.place(label, this.code.size());
	}

	@Override
	public void visitTryCatchBlock(Label start, Label end, Label handler, @Nullable String type) {
		this.flow.handle(start, end, handler);
	}

	@Override
	public void visitMaxs(int stack, int variables) {
		this.flow.trace(variables);
	}

	private Instruction add(int opcode, @Nullable Object operand, String effect) {
		Instruction instruction = new Instruction(opcode, operand, Instruction.Member.NONE, effect);
		this.code.add(instruction);
		return instruction;
	}

	/** I stands for any value of one slot, and J for any of two. */
	private static String effectOf(int opcode) {
		if (opcode >= Opcodes.IADD && opcode <= Opcodes.LXOR) {
			// In this range the odd opcodes are those for long and double.
			String value = (opcode % 2 == 1) ? "J" : "I";
			String second = (opcode < Opcodes.INEG || opcode > Opcodes.LUSHR) ? value
					: (opcode >= Opcodes.ISHL) ? "I" : "";
			return "(" + value + second + ")" + value;
		}
		return switch (opcode) {
			case Opcodes.LCONST_0, Opcodes.LCONST_1, Opcodes.DCONST_0, Opcodes.DCONST_1 -> "()J";
			case Opcodes.LALOAD, Opcodes.DALOAD -> "(II)J";
			case Opcodes.IALOAD, Opcodes.FALOAD, Opcodes.AALOAD, Opcodes.BALOAD, Opcodes.CALOAD, Opcodes.SALOAD,
					Opcodes.FCMPL, Opcodes.FCMPG ->
				"(II)I";
			case Opcodes.LASTORE, Opcodes.DASTORE -> "(IIJ)V";
			case Opcodes.IASTORE, Opcodes.FASTORE, Opcodes.AASTORE, Opcodes.BASTORE, Opcodes.CASTORE, Opcodes.SASTORE ->
				"(III)V";
			case Opcodes.POP, Opcodes.ARETURN, Opcodes.MONITORENTER, Opcodes.MONITOREXIT -> "(I)V";
			case Opcodes.POP2 -> "(II)V";
			case Opcodes.I2L, Opcodes.I2D, Opcodes.F2L, Opcodes.F2D -> "(I)J";
			case Opcodes.L2I, Opcodes.L2F, Opcodes.D2I, Opcodes.D2F -> "(J)I";
			case Opcodes.L2D, Opcodes.D2L -> "(J)J";
			case Opcodes.I2F, Opcodes.F2I, Opcodes.I2B, Opcodes.I2C, Opcodes.I2S, Opcodes.ARRAYLENGTH -> "(I)I";
			case Opcodes.LCMP, Opcodes.DCMPL, Opcodes.DCMPG -> "(JJ)I";
			// What is left pushes a constant, shuffles the stack or ends the method.
			default -> (opcode >= Opcodes.ACONST_NULL && opcode <= Opcodes.FCONST_2) ? "()I" : "()V";
		};
	}

}
