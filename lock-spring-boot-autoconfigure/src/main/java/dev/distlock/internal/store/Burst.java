package dev.distlock.internal.store;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

import org.jspecify.annotations.Nullable;

/**
 * Tells a store that a thread sends several releases in a row, which it may keep back and
 * send as one. The layers in between need not know.
 */
public final class Burst {

	private static final ThreadLocal<@Nullable List<Pending>> AT_END = new ThreadLocal<>();

	private Burst() {
	}

	/** The call must not wait for an answer. */
	public static void of(Runnable call) {
		List<Pending> outer = AT_END.get();
		List<Pending> tasks = new ArrayList<>();
		AT_END.set(tasks);
		try {
			call.run();
		}
		finally {
			AT_END.set(outer);
			send(tasks);
		}
	}

	/** As {@link #of}, but a single release goes out as it is. */
	public static <T> void forEach(List<T> items, Consumer<T> release) {
		if (items.size() > 1) {
			of(() -> items.forEach(release));
		}
		else {
			items.forEach(release);
		}
	}

	/** Sends the release when this thread's burst ends, or at once if there is none. */
	public static CompletableFuture<Boolean> release(LockExecutor store, Release release) {
		List<Pending> burst = AT_END.get();
		if (burst == null) {
			return store.releaseAll(List.of(release), CallerThread.borrowToRelease(release.id())).get(0);
		}
		Pending pending = new Pending(store, release, new CompletableFuture<>());
		burst.add(pending);
		return pending.answer().thenCompose((answer) -> answer);
	}

	private static void send(List<Pending> burst) {
		if (!burst.isEmpty()) {
			Iterator<CompletableFuture<Boolean>> answers = burst.get(0)
				.store()
				.releaseAll(burst.stream().map(Pending::release).toList(), false)
				.iterator();
			burst.forEach((pending) -> pending.answer().complete(answers.next()));
		}
	}

	private record Pending(LockExecutor store, Release release, CompletableFuture<CompletableFuture<Boolean>> answer) {

	}

}
