package dev.distlock.internal.aop.bytecode;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

import org.springframework.asm.Opcodes;

/**
 * Tells whether work that a method sets up is over when the method's own work is, and so
 * whether it runs under the method's lock. Where that cannot be proved, the answer is no.
 */
final class Lifetimes {

	/** Methods that have finished with a lambda by the time they return. */
	private static final Pattern RUNS_AT_ONCE = Pattern.compile("java/(lang/Iterable|util/.*)\\."
			+ "(forEach.*|ifPresent.*|removeIf|compute.*|merge|replaceAll|sort)"
			+ "|java/util/Optional\\..*|org/springframework/.*/(Transaction|Retry|Jdbc|NamedParameterJdbc)"
			+ "(Template|Operations)\\.(execute|executeWithoutResult|invoke|query|queryForObject|update|batchUpdate)"
			+ "|dev/distlock/LockTemplate\\.(execute|tryExecute)(WithoutResult)?"
			+ "|kotlinx/coroutines/.*\\.(withContext|coroutineScope|supervisorScope|withTimeout|runBlocking).*"
			+ "|kotlin/jvm/internal/Intrinsics\\..*");

	/** Methods whose result does not end before the work of their inputs has ended. */
	private static final Pattern OPERATOR = Pattern
		.compile("(reactor/core/publisher/(Mono|Flux)|io/reactivex/.*|kotlinx/coroutines/(flow|react.*)/.*"
				+ "|java/util/stream/.*|java/util/concurrent/(CompletableFuture|CompletionStage|Future))\\..*");

	/** The operators that block until the work has ended. */
	private static final Pattern WAITS = Pattern.compile("join|get|(block|await).*");

	/** The methods of the JDK's and Kotlin's functional interfaces. */
	private static final Pattern FUNCTION = Pattern.compile("run|call|get.*|accept|test|apply.*|invoke");

	private static final int MAX_DEPTH = 20;

	private final ClassFiles files;

	Lifetimes(ClassFiles files) {
		this.files = files;
	}

	/**
	 * Whether the method waits for a future or a publisher, or returns it.
	 * @param returnCounts whether the lock is kept until the method's result has ended
	 */
	boolean isAwaited(MethodCode method, Instruction pending, boolean returnCounts) {
		Set<Instruction> seen = new HashSet<>();
		Deque<Instruction> uses = new ArrayDeque<>(method.usesOf(pending).toList());
		while (!uses.isEmpty()) {
			Instruction use = uses.remove();
			if ((use.opcode == Opcodes.ARETURN && returnCounts) || waits(use)) {
				return true;
			}
			if (isOperator(use) && seen.add(use)) {
				method.usesOf(use).forEach(uses::add);
			}
		}
		return false;
	}

	private static boolean isOperator(Instruction use) {
		return use.isCall() && use.member.matches(OPERATOR);
	}

	private static boolean waits(Instruction use) {
		boolean endsStream = use.member.owner().matches("java/util/stream/.*Stream")
				&& !use.member.descriptor().matches(".*\\)Ljava/util/(stream/|.*[iI]terator).*");
		return isOperator(use) && (endsStream || WAITS.matcher(use.member.name()).matches());
	}

	/** Whether a lambda or an object is used only while the method's work lasts. */
	boolean staysInside(MethodCode method, Instruction value, boolean returnCounts) {
		return staysInside(method, value, returnCounts, new HashSet<>(), 0);
	}

	private boolean staysInside(MethodCode method, Instruction value, boolean returnCounts, Set<Instruction> seen,
			int depth) {
		return depth < MAX_DEPTH && (!seen.add(value) || method.usesOf(value).allMatch((use) -> switch (use.opcode) {
			case Opcodes.ARETURN -> returnCounts;
			case Opcodes.PUTFIELD -> !use.inputs.get(1).contains(value);
			case Opcodes.PUTSTATIC, Opcodes.AASTORE, Instruction.LAMBDA -> false;
			default -> !use.isCall() || isRunBy(method, use, returnCounts)
					|| IntStream.range(0, use.inputs.size())
						.filter((i) -> use.inputs.get(i).contains(value))
						.allMatch((i) -> staysInCallee(use, i, seen, depth));
		}));
	}

	private boolean isRunBy(MethodCode method, Instruction call, boolean returnCounts) {
		if (!isOperator(call)) {
			return call.member.matches(RUNS_AT_ONCE);
		}
		// Several threads under one hold would not exclude each other.
		boolean forks = call.member.name().endsWith("Async")
				|| method.instructions().stream().anyMatch((other) -> other.member.name().matches("parallel(Stream)?"));
		return !forks && (waits(call) || isAwaited(method, call, returnCounts));
	}

	private boolean staysInCallee(Instruction call, int input, Set<Instruction> seen, int depth) {
		boolean isReceiver = input == 0 && call.hasReceiver();
		MethodCode callee = this.files.resolve(call.member, null);
		if (callee == null || callee.instructions().isEmpty()) {
			return isReceiver && (call.member.isConstructor() || FUNCTION.matcher(call.member.name()).matches()
					|| (callee != null && callee.owner().isInterface()));
		}
		// Another bean's method may be overridden, or be advised to run later.
		boolean certain = isReceiver || !call.member.virtual() || callee.is(Opcodes.ACC_PRIVATE);
		return certain && staysInside(callee, callee.parameters().get(input), false, seen, depth + 1);
	}

}
