package dev.distlock.internal.options;

/** What a holder is told of a loss. */
public enum OnLost {

	/** The release throws {@code LockLostException}, and a publisher is cancelled. */
	THROW,

	/** Only a warning is logged. */
	LOG,

	/** As {@link #THROW}, and a scoped holder is interrupted at the moment of loss. */
	INTERRUPT;

	OnLost stricter(OnLost other) {
		return (this == LOG || other == INTERRUPT) ? other : this;
	}

}
