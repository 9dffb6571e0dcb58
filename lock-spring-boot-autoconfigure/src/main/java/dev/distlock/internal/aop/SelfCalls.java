package dev.distlock.internal.aop;

import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.Method;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;

import dev.distlock.DistributedLock;
import org.jspecify.annotations.Nullable;

import org.springframework.asm.ClassReader;
import org.springframework.asm.ClassVisitor;
import org.springframework.asm.Handle;
import org.springframework.asm.MethodVisitor;
import org.springframework.asm.Opcodes;
import org.springframework.asm.SpringAsmInfo;
import org.springframework.asm.Type;
import org.springframework.core.io.ClassPathResource;
import org.springframework.util.ClassUtils;

/**
 * Finds, in a bean's class files, calls of its own locked methods. A caller that has any
 * other reference of the bean's type may be using the proxy, and is not reported.
 */
final class SelfCalls extends ClassVisitor {

	private final Class<?> type;

	private final String descriptor;

	/** By name and descriptor. */
	private final Map<String, Method> locked = new HashMap<>();

	private final BiConsumer<String, Method> found;

	private SelfCalls(Class<?> type, Set<Method> methods, BiConsumer<String, Method> found) {
		super(SpringAsmInfo.ASM_VERSION);
		this.type = type;
		this.descriptor = Type.getDescriptor(type);
		this.found = found;
		methods.forEach((method) -> this.locked.put(method.getName() + Type.getMethodDescriptor(method), method));
	}

	/** Reports the caller's name, and the locked method. */
	static void find(Class<?> owner, Set<Method> methods, BiConsumer<String, Method> found) {
		for (Class<?> type = owner; !methods.isEmpty() && type != null
				&& type != Object.class; type = type.getSuperclass()) {
			try (InputStream file = new ClassPathResource(ClassUtils.getClassFileName(type), type).getInputStream()) {
				new ClassReader(file).accept(new SelfCalls(type, methods, found), ClassReader.SKIP_DEBUG);
			}
			catch (IOException generatedOrNative) {
				// There is no file to read.
			}
		}
	}

	@Override
	public @Nullable MethodVisitor visitMethod(int access, String name, String parameters, @Nullable String signature,
			String @Nullable [] exceptions) {
		return ((access & (Opcodes.ACC_BRIDGE | Opcodes.ACC_STATIC)) != 0) ? null : new Body(name, parameters);
	}

	private final class Body extends MethodVisitor {

		private final String name;

		private final Set<Method> called = new LinkedHashSet<>();

		private final List<DistributedLock> held;

		private boolean hasAnother;

		Body(String name, String parameters) {
			super(SpringAsmInfo.ASM_VERSION);
			this.name = name.replaceFirst("^lambda\\$(.*)\\$\\d+$", "$1");
			this.held = SelfCalls.this.locked.values()
				.stream()
				.filter((method) -> method.getName().equals(this.name))
				.flatMap((method) -> locksOf(method).stream())
				.toList();
			sees(parameters.substring(0, parameters.indexOf(')')));
		}

		@Override
		public void visitFieldInsn(int opcode, String owner, String field, String type) {
			sees(type);
		}

		@Override
		public void visitTypeInsn(int opcode, String type) {
			sees("L" + type + ";");
		}

		@Override
		public void visitMethodInsn(int opcode, String owner, String method, String parameters, boolean isInterface) {
			Method target = SelfCalls.this.locked.get(method + parameters);
			if (target != null && owner.equals(Type.getInternalName(SelfCalls.this.type))) {
				this.called.add(target);
			}
			sees(parameters.substring(parameters.indexOf(')')));
		}

		@Override
		public void visitInvokeDynamicInsn(String method, String parameters, Handle bootstrap, Object... arguments) {
			for (Object argument : arguments) {
				if (argument instanceof Handle reference && parameters.startsWith("(" + SelfCalls.this.descriptor)) {
					visitMethodInsn(Opcodes.INVOKEVIRTUAL, reference.getOwner(), reference.getName(),
							reference.getDesc(), false);
				}
			}
		}

		/** A caller with the same annotation usually holds that lock already. */
		@Override
		public void visitEnd() {
			this.called.stream()
				.filter((method) -> !this.hasAnother && !this.held.containsAll(locksOf(method)))
				.forEach((method) -> SelfCalls.this.found.accept(this.name, method));
		}

		private void sees(String types) {
			this.hasAnother |= types.contains(SelfCalls.this.descriptor);
		}

		private static List<DistributedLock> locksOf(Method method) {
			return Declaration.on(method).stream().map(Declaration::lock).toList();
		}

	}

}
