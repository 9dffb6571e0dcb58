package dev.distlock.internal.store.record;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;

import dev.distlock.internal.store.record.RecordStore.LockRecord;
import dev.distlock.internal.store.record.RecordStore.Replacement;
import dev.distlock.internal.store.record.RecordStore.Versioned;

/**
 * Runs several commands with one read and one write. It handles only the usual case, and
 * leaves a command unanswered if its key has no record, or if the write did not go
 * through for all. So each command must be one that may run twice.
 */
final class Batch {

	private final RecordStore store;

	private final Map<String, Versioned> records;

	/** Commands for the same key share its state, and so its write. */
	private final Map<String, LockState> states = new HashMap<>();

	private Batch(RecordStore store, Map<String, Versioned> records) {
		this.store = store;
		this.records = records;
		records.forEach((key, read) -> this.states.put(key, new LockState(read)));
	}

	static void run(RecordStore store, List<Command<?>> commands) {
		Set<String> keys = commands.stream().map((command) -> changeOf(command).key()).collect(Collectors.toSet());
		new Batch(store, store.readAll(keys)).answer(commands);
	}

	private void answer(List<Command<?>> commands) {
		List<Answer<?>> answers = new ArrayList<>();
		commands.forEach((command) -> apply(command, answers));
		Set<String> written = write();
		for (Answer<?> answer : answers) {
			if (written.contains(changeOf(answer.command()).key()) || !answer.state().hasChanged()) {
				answer.give();
			}
		}
	}

	private <T> void apply(Command<T> command, List<Answer<?>> answers) {
		Change<T> change = changeOf(command);
		LockState state = this.states.get(change.key());
		if (state != null) {
			answers.add(new Answer<>(command, state, change.rule().apply(state)));
		}
	}

	/** Returns the keys whose changes are known to be stored. */
	private Set<String> write() {
		List<Replacement> replacements = new ArrayList<>();
		this.records.forEach((key, read) -> {
			LockState state = Objects.requireNonNull(this.states.get(key));
			LockRecord next = state.hasChanged() ? state.toRecord() : null;
			if (next != null) {
				replacements.add(new Replacement(key, read.version(), next));
			}
		});
		if (replacements.isEmpty() || !this.store.replaceAll(replacements)) {
			return Set.of();
		}
		Set<String> written = replacements.stream().map(Replacement::key).collect(Collectors.toSet());
		written.forEach((key) -> Objects.requireNonNull(this.states.get(key))
			.instanceToWake()
			.ifPresent((instanceId) -> this.store.wake(instanceId, key)));
		return written;
	}

	private static <T> Change<T> changeOf(Command<T> command) {
		return Objects.requireNonNull(command.change);
	}

	private record Answer<T>(Command<T> command, LockState state, T result) {

		void give() {
			this.command.reply.complete(this.result);
		}

	}

}
