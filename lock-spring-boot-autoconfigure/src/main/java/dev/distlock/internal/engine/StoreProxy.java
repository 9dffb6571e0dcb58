package dev.distlock.internal.engine;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;

import dev.distlock.internal.store.LockExecutor;
import dev.distlock.internal.store.StoreException;
import org.jspecify.annotations.Nullable;

/**
 * Turns whatever a store throws into an answer. The engine would otherwise wait for ever
 * for the end of a command that it takes to be on its way.
 */
record StoreProxy(LockExecutor store) implements InvocationHandler {

	static LockExecutor around(LockExecutor store) {
		return (LockExecutor) Proxy.newProxyInstance(LockExecutor.class.getClassLoader(),
				new Class<?>[] { LockExecutor.class }, new StoreProxy(store));
	}

	@Override
	public @Nullable Object invoke(Object proxy, Method method, Object[] arguments) throws Throwable {
		try {
			return method.invoke(this.store, arguments);
		}
		catch (InvocationTargetException ex) {
			return switch (method.getName()) {
				case "start", "capabilities" -> throw ex.getTargetException();
				case "ready", "takesTogether" -> false;
				case "releaseAll" -> Collections.nCopies(((List<?>) arguments[0]).size(),
						CompletableFuture.failedFuture(StoreException.from(ex.getTargetException())));
				case "serverOf" -> this.store;
				// A fault in this JVM must not pass for an outage.
				case "reaches" -> CompletableFuture.completedFuture(true);
				default -> CompletableFuture.failedFuture(StoreException.from(ex.getTargetException()));
			};
		}
	}

}
