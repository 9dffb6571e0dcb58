package dev.distlock.internal.store;

/**
 * Who else may hold a key at the same time.
 *
 * @param capacity how many holders the key may have, this one included
 */
public record Mode(Kind kind, long capacity) {

	public static final Mode EXCLUSIVE = new Mode(Kind.EXCLUSIVE, 1);

	public static final Mode READER = new Mode(Kind.READER, Long.MAX_VALUE);

	/** Stands for any number of readers, so it shares with no holder of a permit. */
	public static final Mode READER_GROUP = new Mode(Kind.READER_GROUP, Long.MAX_VALUE);

	public static Mode permits(int count) {
		return new Mode(Kind.PERMIT, count);
	}

	public boolean isExclusive() {
		return this.kind == Kind.EXCLUSIVE;
	}

	public boolean isReader() {
		return this.kind == Kind.READER || isGroup();
	}

	public boolean isGroup() {
		return this.kind == Kind.READER_GROUP;
	}

	public boolean isPermit() {
		return this.kind == Kind.PERMIT;
	}

	/** Whether this mode is at least as strict. Exclusive is stricter than one permit. */
	public boolean covers(Mode other) {
		return isExclusive() || (!other.isExclusive() && this.capacity <= other.capacity);
	}

	enum Kind {

		EXCLUSIVE, READER, READER_GROUP, PERMIT

	}

}
