package dev.distlock.tck;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;

import dev.distlock.spi.LockStore;
import dev.distlock.spi.LockStore.Versioned;

/** Makes the stores under test, deletes what the tests write, and closes the stores. */
final class OpenStores {

	private final Set<String> insertedKeys = ConcurrentHashMap.newKeySet();

	private final List<LockStore> opened = new ArrayList<>();

	private final Callable<LockStore> newStore;

	OpenStores(Callable<LockStore> newStore) {
		this.newStore = newStore;
	}

	/** Returns the two that most tests share. */
	synchronized Stores two() throws Exception {
		while (this.opened.size() < 2) {
			this.opened.add(this.newStore.call());
		}
		return new Stores(noted(this.opened.get(0)), noted(this.opened.get(1)));
	}

	synchronized Class<?> type() {
		return this.opened.get(0).getClass();
	}

	/** Runs the work on a further store, as an instance that then stops. */
	synchronized <T> T onBriefStore(Work<T> work) throws Exception {
		LockStore store = this.newStore.call();
		try {
			return work.run(noted(store));
		}
		finally {
			// A test may supply the same store each time, such as a bean.
			if (!this.opened.contains(store)) {
				close(store);
			}
		}
	}

	synchronized void deleteRecords() throws Exception {
		List<String> keys = List.copyOf(this.insertedKeys);
		keys.forEach(this.insertedKeys::remove);
		for (String key : keys) {
			LockStore store = this.opened.get(0);
			Versioned left = store.read(key);
			if (left != null) {
				store.delete(key, left.version());
			}
		}
	}

	synchronized void closeAll() throws Exception {
		for (LockStore store : new LinkedHashSet<>(this.opened)) {
			close(store);
		}
	}

	private static void close(LockStore store) throws Exception {
		if (store instanceof AutoCloseable closeable) {
			closeable.close();
		}
	}

	/** Returns the store, which now notes each key that it inserts. */
	private LockStore noted(LockStore store) {
		InvocationHandler calls = (proxy, method, arguments) -> {
			if (method.getName().equals("insert")) {
				this.insertedKeys.add((String) arguments[0]);
			}
			try {
				return method.invoke(store, arguments);
			}
			catch (InvocationTargetException ex) {
				throw ex.getCause();
			}
		};
		return (LockStore) Proxy.newProxyInstance(LockStore.class.getClassLoader(), new Class<?>[] { LockStore.class },
				calls);
	}

	interface Work<T> {

		T run(LockStore store) throws Exception;

	}

}
