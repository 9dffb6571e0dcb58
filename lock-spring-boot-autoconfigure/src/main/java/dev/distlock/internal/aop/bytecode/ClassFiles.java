package dev.distlock.internal.aop.bytecode;

import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;

import org.springframework.asm.ClassReader;
import org.springframework.asm.ClassVisitor;
import org.springframework.asm.MethodVisitor;
import org.springframework.asm.Opcodes;
import org.springframework.asm.SpringAsmInfo;
import org.springframework.asm.Type;
import org.springframework.core.io.ClassPathResource;
import org.springframework.util.ClassUtils;

/**
 * Reads methods from class files. It leaves out the JDK and Kotlin's own library, since
 * the default methods that a bean inherits from those only combine functions. A generated
 * class has no file.
 */
final class ClassFiles {

	private final Map<Class<?>, List<MethodCode>> methods = new HashMap<>();

	private final Map<String, Class<?>> classes = new HashMap<>();

	/** For each class, its own and its inherited methods by name and descriptor. */
	private final Map<Class<?>, Map<String, MethodCode>> tables = new HashMap<>();

	private final @Nullable ClassLoader loader;

	ClassFiles(@Nullable ClassLoader loader) {
		this.loader = loader;
	}

	/** For an absent class it returns {@code Object}, of which no methods are read. */
	Class<?> load(String internalName) {
		return this.classes.computeIfAbsent(internalName, (name) -> {
			try {
				return ClassUtils.forName(name.replace('/', '.'), this.loader);
			}
			catch (ClassNotFoundException | LinkageError optionalLibraryIsAbsent) {
				return Object.class;
			}
		});
	}

	/** Returns the type's constructors and methods, without those that it overrides. */
	List<MethodCode> methodsOf(Class<?> type) {
		return declaredOrInherited(type)
			.filter((method) -> method.is(Opcodes.ACC_PRIVATE) || method.isConstructor()
					|| method.equals(find(type, method.name() + method.descriptor())))
			.toList();
	}

	/** Returns the method that runs for a call, or null if there is no file to tell. */
	@Nullable MethodCode resolve(Instruction.Member call, @Nullable Class<?> receiver) {
		String signature = call.name() + call.descriptor();
		MethodCode named = find(load(call.owner()), signature);
		boolean overridable = call.virtual() && (named == null || !named.is(Opcodes.ACC_PRIVATE));
		return (overridable && receiver != null) ? find(receiver, signature) : named;
	}

	private @Nullable MethodCode find(Class<?> type, String signature) {
		return this.tables.computeIfAbsent(type, (absent) -> declaredOrInherited(type).collect(Collectors
			.toMap((method) -> method.name() + method.descriptor(), (method) -> method, (first, overridden) -> first)))
			.get(signature);
	}

	/** Lists each method before the methods that it overrides. */
	private Stream<MethodCode> declaredOrInherited(Class<?> type) {
		Set<Class<?>> types = new LinkedHashSet<>();
		for (Class<?> one = type; one != null; one = one.getSuperclass()) {
			types.add(one);
		}
		List.copyOf(types).forEach((one) -> addInterfaces(one, types));
		return types.stream().map((one) -> this.methods.computeIfAbsent(one, ClassFiles::read)).flatMap(List::stream);
	}

	/** Moves each interface behind those that extend it. */
	private static void addInterfaces(Class<?> type, Set<Class<?>> types) {
		for (Class<?> one : type.getInterfaces()) {
			types.remove(one);
			types.add(one);
			addInterfaces(one, types);
		}
	}

	private static List<MethodCode> read(Class<?> type) {
		List<MethodCode> methods = new ArrayList<>();
		if (type.getName().startsWith("java.") || type.getName().startsWith("kotlin.")) {
			return methods;
		}
		try (InputStream file = new ClassPathResource(ClassUtils.getClassFileName(type), type).getInputStream()) {
			new ClassReader(file).accept(new ClassVisitor(SpringAsmInfo.ASM_VERSION) {
				@Override
				public MethodVisitor visitMethod(int access, String name, String descriptor, @Nullable String signature,
						String @Nullable [] exceptions) {
					MethodCode method = new MethodCode(type, access, name, descriptor, parameters(access, descriptor),
							new ArrayList<>());
					methods.add(method);
					return new MethodReader(method);
				}
			}, ClassReader.SKIP_DEBUG | ClassReader.SKIP_FRAMES);
		}
		catch (IOException generatedOrNative) {
			// There is no file to read.
		}
		return methods;
	}

	private static List<Instruction> parameters(int access, String descriptor) {
		String all = ((access & Opcodes.ACC_STATIC) != 0) ? descriptor : "(I" + descriptor.substring(1);
		Type[] types = Type.getArgumentTypes(all);
		return IntStream.range(0, types.length)
			.mapToObj((i) -> new Instruction(Instruction.PARAMETER, i, Instruction.Member.NONE,
					"()" + types[i].getDescriptor()))
			.toList();
	}

}
