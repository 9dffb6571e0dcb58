package dev.distlock.internal.transaction.jpa;

import java.util.stream.Stream;

/**
 * An entity's field, or a field of one of its embeddables, paired with its value in the
 * database. Never hash or compare one, since that would call the application's entities
 * and load their collections.
 */
interface Attribute {

	/** Returns its path, which begins with the entity's name. */
	String name();

	/** Whether the caller has changed it, and not flushed that. */
	boolean isChanged();

	State compare();

	/** Gives a {@link State#STALE} attribute what the database has. */
	void refresh();

	/** Returns the loaded entities that it refers to. */
	Stream<Object> references();

	enum State {

		/** Nobody else has changed it. The caller may have. */
		FRESH,

		/** Only somebody else has changed it. */
		STALE,

		/** Both the caller and somebody else have changed it. */
		CONFLICT,

		/** It is stale, and of a kind that cannot be given a new value. */
		UNREFRESHABLE

	}

}
