package dev.distlock;

/** Who may hold a lock at the same time. */
public enum LockMode {

	/** One holder, unless permits are set. */
	EXCLUSIVE,

	/** Any number of shared holders and no exclusive one: a read lock. */
	SHARED

}
