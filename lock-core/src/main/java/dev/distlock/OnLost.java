package dev.distlock;

/** What a holder is told when its lock is lost. */
public enum OnLost {

	/** The release throws {@link LockLostException}, and a publisher is cancelled. */
	THROW,

	/** Only a warning is logged. */
	LOG,

	/** As {@link #THROW}, and a scoped holder is interrupted at the moment of loss. */
	INTERRUPT

}
