package dev.distlock.internal.engine;

/** Whoever uses a {@link Hold}. It is told on library threads, and must not block. */
public interface Occupant {

	void renewalFailed();

	void lost();

}
