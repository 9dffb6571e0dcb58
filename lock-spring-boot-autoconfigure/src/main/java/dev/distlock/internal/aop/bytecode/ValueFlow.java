package dev.distlock.internal.aop.bytecode;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

import org.springframework.asm.Label;
import org.springframework.asm.Opcodes;

/**
 * Works out where each input of a method's instructions may come from, by following all
 * paths until nothing changes. That ends, since the sets of origins only grow. Spring's
 * copy of ASM lacks the analysis package that would do this.
 */
final class ValueFlow {

	/** Calls whose result is their first input, boxed, unboxed or checked for null. */
	private static final Pattern SAME_VALUE = Pattern
		.compile("java/lang/(Long|Integer|Short|Byte|Character|Boolean)\\.(valueOf|longValue)"
				+ "|java/lang/(Integer\\.int|Short\\.short|Byte\\.byte|Character\\.char|Boolean\\.boolean)Value"
				+ "|java/util/Objects\\.requireNonNull|kotlin/coroutines/jvm/internal/Boxing\\.box.*");

	private final MethodCode method;

	private final Map<Label, Integer> places = new HashMap<>();

	private final List<Handler> handlers = new ArrayList<>();

	/** Before each instruction: the local variables, followed by the stack. */
	private final Map<Integer, List<Set<Instruction>>> frames = new HashMap<>();

	private final BitSet changed = new BitSet();

	ValueFlow(MethodCode method) {
		this.method = method;
	}

	void place(Label label, int position) {
		this.places.put(label, position);
	}

	void handle(Label start, Label end, Label handler) {
		this.handlers.add(new Handler(start, end, handler));
	}

	/** Fills in the inputs of every instruction that can be reached. */
	void trace(int variables) {
		List<Set<Instruction>> entry = new ArrayList<>();
		this.method.parameters().forEach((parameter) -> push(entry, Set.of(parameter), parameter.resultSize));
		push(entry, Set.of(), variables - entry.size());
		reach(0, entry);
		Set<Instruction> exception = Set.of(new Instruction(Opcodes.ATHROW, null, Instruction.Member.NONE, "()I"));
		for (int at = 0; at >= 0; at = this.changed.nextSetBit(0)) {
			this.changed.clear(at);
			List<Set<Instruction>> frame = new ArrayList<>(Objects.requireNonNull(this.frames.get(at)));
			for (Handler handler : this.handlers) {
				if (placeOf(handler.start) <= at && at < placeOf(handler.end)) {
					List<Set<Instruction>> caught = new ArrayList<>(frame.subList(0, variables));
					caught.add(exception);
					reach(placeOf(handler.code), caught);
				}
			}
			Instruction instruction = this.method.instructions().get(at);
			execute(instruction, frame);
			instruction.jumps.stream()
				.filter((target) -> instruction.opcode != Opcodes.JSR)
				.forEach((target) -> reach(placeOf(target), frame));
			if (fallsThrough(instruction.opcode)) {
				reach(at + 1, frame);
			}
		}
	}

	private int placeOf(Label label) {
		return Objects.requireNonNull(this.places.get(label));
	}

	private static boolean fallsThrough(int opcode) {
		return opcode != Opcodes.GOTO && opcode != Opcodes.ATHROW
				&& (opcode < Opcodes.TABLESWITCH || opcode > Opcodes.RETURN);
	}

	private void reach(int position, List<Set<Instruction>> frame) {
		List<Set<Instruction>> known = this.frames.putIfAbsent(position, new ArrayList<>(frame));
		if (known == null) {
			this.changed.set(position);
			return;
		}
		for (int slot = 0; slot < known.size(); slot++) {
			if (!known.get(slot).containsAll(frame.get(slot))) {
				Set<Instruction> either = new LinkedHashSet<>(known.get(slot));
				either.addAll(frame.get(slot));
				known.set(slot, either);
				this.changed.set(position);
			}
		}
	}

	private static void execute(Instruction instruction, List<Set<Instruction>> frame) {
		int opcode = instruction.opcode;
		if (opcode >= Opcodes.ILOAD && opcode <= Opcodes.ALOAD) {
			push(frame, frame.get(instruction.number()), (opcode == Opcodes.LLOAD || opcode == Opcodes.DLOAD) ? 2 : 1);
		}
		else if (opcode >= Opcodes.ISTORE && opcode <= Opcodes.ASTORE) {
			frame.set(instruction.number(), pop(frame, (opcode == Opcodes.LSTORE || opcode == Opcodes.DSTORE) ? 2 : 1));
		}
		else if (opcode >= Opcodes.DUP && opcode <= Opcodes.DUP2_X2) {
			// The six variants copy one or two slots, to below none, one or two others.
			int copied = frame.size() - 1 - (opcode - Opcodes.DUP) / 3;
			frame.addAll(copied - (opcode - Opcodes.DUP) % 3, List.copyOf(frame.subList(copied, frame.size())));
		}
		else if (opcode == Opcodes.SWAP) {
			Collections.swap(frame, frame.size() - 1, frame.size() - 2);
		}
		else if (keepsItsValue(instruction)) {
			pop(frame, IntStream.of(instruction.inputSizes).skip(1).sum());
			push(frame, pop(frame, instruction.inputSizes[0]), instruction.resultSize);
		}
		else {
			for (int i = instruction.inputSizes.length - 1; i >= 0; i--) {
				instruction.inputs.get(i).addAll(pop(frame, instruction.inputSizes[i]));
			}
			push(frame, Set.of(instruction), instruction.resultSize);
		}
	}

	private static boolean keepsItsValue(Instruction instruction) {
		// Parsing is no boxing: "07" and 7 are different keys.
		return instruction.opcode == Opcodes.CHECKCAST || instruction.opcode == Opcodes.I2L
				|| (instruction.isCall() && instruction.member.matches(SAME_VALUE)
						&& !instruction.member.descriptor().startsWith("(Ljava/lang/String;"));
	}

	private static void push(List<Set<Instruction>> frame, Set<Instruction> value, int slots) {
		frame.addAll(Collections.nCopies(slots, value));
	}

	private static Set<Instruction> pop(List<Set<Instruction>> frame, int slots) {
		Set<Instruction> value = Set.of();
		for (int i = 0; i < slots; i++) {
			value = frame.remove(frame.size() - 1);
		}
		return value;
	}

	private record Handler(Label start, Label end, Label code) {
	}

}
