package dev.distlock.internal.store.record;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;

import dev.distlock.spi.LockStore.Replacement;
import dev.distlock.spi.LockStore.Versioned;

/**
 * Runs several commands with one read and one write. It handles only the usual case, and
 * leaves a command unanswered if its key has no sound record, or if its write is not
 * known to be stored. So each command must be one that may run twice.
 */
final class Batch {

	private final RecordStore store;

	/** Commands for the same key share its state, and so its write. */
	private final Map<String, Found> found = new HashMap<>();

	private Batch(RecordStore store, Map<String, Versioned> records) {
		this.store = store;
		records.forEach((key, read) -> {
			LockState state = LockState.parse(read);
			if (state != null) {
				this.found.put(key, new Found(key, read.version(), state));
			}
		});
	}

	static void run(RecordStore store, List<Command<?>> commands) throws Exception {
		Set<String> keys = commands.stream().map((command) -> changeOf(command).key()).collect(Collectors.toSet());
		new Batch(store, store.locks().readAll(keys)).answer(commands);
	}

	private void answer(List<Command<?>> commands) throws Exception {
		List<Answer<?>> answers = new ArrayList<>();
		commands.forEach((command) -> apply(command, answers));
		Set<String> written = write();
		for (Answer<?> answer : answers) {
			if (!answer.record().state().hasChanged() || written.contains(answer.record().key())) {
				answer.give();
			}
		}
	}

	private <T> void apply(Command<T> command, List<Answer<?>> answers) {
		Change<T> change = changeOf(command);
		Found record = this.found.get(change.key());
		if (record != null) {
			answers.add(new Answer<>(command, record, change.rule().apply(record.state())));
		}
	}

	/** Returns the keys whose changes are known to be stored. */
	private Set<String> write() throws Exception {
		List<Found> changed = this.found.values().stream().filter((record) -> record.state().hasChanged()).toList();
		if (changed.isEmpty()) {
			return Set.of();
		}
		Set<String> written = this.store.locks().replaceAll(changed.stream().map(Found::replacement).toList());
		for (Found record : changed) {
			if (written.contains(record.key())) {
				record.state().instanceToWake().ifPresent((instanceId) -> this.store.wake(instanceId, record.key()));
			}
		}
		return written;
	}

	private static <T> Change<T> changeOf(Command<T> command) {
		return Objects.requireNonNull(command.change);
	}

	private record Found(String key, Object version, LockState state) {

		/** Taking or renewing a key always leaves an entry, so nothing is deleted. */
		Replacement replacement() {
			return new Replacement(this.key, this.version, Objects.requireNonNull(this.state.toContent()));
		}

	}

	private record Answer<T>(Command<T> command, Found record, T result) {

		void give() {
			this.command.reply.complete(this.result);
		}

	}

}
