package dev.distlock.tck;

import java.lang.instrument.Instrumentation;
import java.time.Clock;
import java.time.Instant;
import java.util.Date;
import java.util.GregorianCalendar;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;

import net.bytebuddy.agent.ByteBuddyAgent;
import net.bytebuddy.agent.builder.AgentBuilder;
import net.bytebuddy.agent.builder.ResettableClassFileTransformer;
import net.bytebuddy.asm.Advice;
import net.bytebuddy.asm.AsmVisitorWrapper;
import net.bytebuddy.description.type.TypeDescription;
import net.bytebuddy.jar.asm.MethodVisitor;
import net.bytebuddy.jar.asm.Opcodes;
import net.bytebuddy.matcher.ElementMatcher;
import net.bytebuddy.matcher.ElementMatchers;
import net.bytebuddy.utility.JavaModule;
import net.bytebuddy.utility.OpenedClassReader;

import static org.assertj.core.api.Assertions.assertThat;

/**
 * Runs code on a thread whose time of day is ahead. In a test, the server and the JVM
 * have the same clock, so nothing else would show which of them a store asks.
 * <p>
 * It changes {@code java.time} and {@code Date} for that thread.
 * {@code System.currentTimeMillis()} is native, so calls to it are changed instead, and
 * only those in the store's package.
 */
final class FastClock {

	/** Below the five minutes beyond which some servers refuse a signed request. */
	static final int MINUTES_AHEAD = 4;

	/** The JDK's classes cannot see this one, so they know the thread by its name. */
	private static final String THREAD = "distlock-tck-fast-clock";

	private FastClock() {
	}

	static synchronized <T> T call(Class<?> store, Callable<T> work) throws Exception {
		Instrumentation jvm = ByteBuddyAgent.install();
		Failures failures = new Failures();
		ResettableClassFileTransformer changes = changesFor(store).with(failures).installOn(jvm);
		try {
			assertThat(failures.all).as("the failures in setting the JVM's clock ahead").isEmpty();
			long ahead = onFastThread(Clock.systemUTC()::millis) - System.currentTimeMillis();
			assertThat(ahead).as("the milliseconds by which the JVM's clock was set ahead").isPositive();
			return onFastThread(work);
		}
		finally {
			changes.reset(jvm, AgentBuilder.RedefinitionStrategy.RETRANSFORMATION);
		}
	}

	private static <T> T onFastThread(Callable<T> work) throws Exception {
		FutureTask<T> task = new FutureTask<>(work);
		Thread thread = new Thread(task, THREAD);
		thread.setDaemon(true);
		thread.start();
		return task.get();
	}

	private static AgentBuilder changesFor(Class<?> store) {
		Class<?> systemClock = Clock.systemUTC().getClass();
		ElementMatcher.Junction<TypeDescription> callers = ElementMatchers
			.<TypeDescription>anyOf(systemClock, Date.class, GregorianCalendar.class)
			.or((type) -> type.getPackage() != null && type.getPackage().getName().equals(store.getPackageName()));
		AsmVisitorWrapper ahead = Advice.to(Ahead.class)
			.on(ElementMatchers.namedOneOf("now", "instant").and(ElementMatchers.takesNoArguments()));
		AsmVisitorWrapper throughInstant = new AsmVisitorWrapper.ForDeclaredMethods().invokable(ElementMatchers.any(),
				(type, method, code, context, pool, writerFlags, readerFlags) -> new ThroughInstant(code));
		// Any other strategy would leave out the bodies of lambdas.
		return new AgentBuilder.Default().disableClassFormatChanges()
			.with(AgentBuilder.TypeStrategy.Default.DECORATE)
			.with(AgentBuilder.RedefinitionStrategy.RETRANSFORMATION)
			.ignore(ElementMatchers.none())
			.type(ElementMatchers.anyOf(Instant.class, systemClock))
			.transform((builder, type, loader, module, domain) -> builder.visit(ahead))
			.type(callers)
			.transform((builder, type, loader, module, domain) -> builder.visit(throughInstant));
	}

	/** Its code is copied to the end of the JDK's methods that give the time. */
	static final class Ahead {

		private Ahead() {
		}

		@Advice.OnMethodExit
		@SuppressWarnings("UnusedVariable")
		static void exit(@Advice.Return(readOnly = false) Instant now) {
			if (Thread.currentThread().getName().equals(THREAD)) {
				now = now.plusSeconds(TimeUnit.MINUTES.toSeconds(MINUTES_AHEAD));
			}
		}

	}

	/**
	 * Makes {@code System.currentTimeMillis()} into {@code Instant.now().toEpochMilli()}.
	 */
	private static final class ThroughInstant extends MethodVisitor {

		private static final String INSTANT = "java/time/Instant";

		ThroughInstant(MethodVisitor code) {
			super(OpenedClassReader.ASM_API, code);
		}

		@Override
		public void visitMethodInsn(int opcode, String owner, String name, String descriptor, boolean isInterface) {
			if (owner.equals("java/lang/System") && name.equals("currentTimeMillis")) {
				super.visitMethodInsn(Opcodes.INVOKESTATIC, INSTANT, "now", "()L" + INSTANT + ";", false);
				super.visitMethodInsn(Opcodes.INVOKEVIRTUAL, INSTANT, "toEpochMilli", "()J", false);
			}
			else {
				super.visitMethodInsn(opcode, owner, name, descriptor, isInterface);
			}
		}

	}

	/** A class that could not be changed would pass the test unseen. */
	private static final class Failures extends AgentBuilder.Listener.Adapter {

		final List<Throwable> all = new CopyOnWriteArrayList<>();

		@Override
		public void onError(String type, ClassLoader loader, JavaModule module, boolean loaded, Throwable failure) {
			this.all.add(failure);
		}

	}

}
