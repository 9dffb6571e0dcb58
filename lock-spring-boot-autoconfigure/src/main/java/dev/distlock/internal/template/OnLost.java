package dev.distlock.internal.template;

/** What a holder is told of a loss. */
public enum OnLost {

	/** The release throws {@code LockLostException}, and a publisher is cancelled. */
	THROW,

	/** Only a warning is logged. */
	LOG,

	/** As {@link #THROW}, and a scoped holder is interrupted at the moment of loss. */
	INTERRUPT

}
