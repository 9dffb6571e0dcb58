package dev.distlock.jobs.processes;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;

import dev.distlock.jobs.processes.Note.Kind;

/** The notes of all processes, in one file. A note is one write, so a kill loses none. */
record Journal(Path directory) {

	void add(Note note) {
		try {
			Files.writeString(file(), note.line() + "\n", StandardOpenOption.CREATE, StandardOpenOption.APPEND);
		}
		catch (IOException ex) {
			throw new UncheckedIOException(ex);
		}
	}

	List<Note> all() {
		try {
			String text = Files.exists(file()) ? Files.readString(file()) : "";
			return text.substring(0, text.lastIndexOf('\n') + 1).lines().map(Note::parse).toList();
		}
		catch (IOException ex) {
			throw new UncheckedIOException(ex);
		}
	}

	List<Note> all(Kind kind) {
		return all().stream().filter((note) -> note.kind() == kind).toList();
	}

	/** Makes the next run pause, on whichever instance. */
	void askForPause() throws IOException {
		Files.createFile(this.directory.resolve("pause"));
	}

	/** Returns true for only one caller. */
	boolean takePause() {
		return this.directory.resolve("pause").toFile().delete();
	}

	private Path file() {
		return this.directory.resolve("journal");
	}

}
