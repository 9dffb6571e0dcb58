package dev.distlock.internal.lease;

/** Ends an acquisition whose method is to run with no lock. No user ever sees it. */
public final class Proceed extends RuntimeException {

	private static final long serialVersionUID = 1L;

	Proceed() {
		super(null, null, false, false);
	}

}
