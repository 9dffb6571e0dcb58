package dev.distlock.internal.engine;

/** What random schedules must reach, or their checks would prove nothing. */
enum ScheduleCase {

	GRANT_BY_MESSAGE, STALE_GRANT_MESSAGE, LOCAL_HAND_OFF, READER_GROUP, FURTHER_PERMITS, FOLLOWERS, SPLIT_VOTE,

	WAKE_UP_BEFORE_A_REFUSAL,

	/** The store's answer came when the lease that it granted had run out. */
	LATE_WIN,

	/** A late command gave the key to a hold id that had been released. */
	KEY_TAKEN_AFTER_RELEASE,

	BUSY_BY_REFUSAL, BUSY_BY_LOCAL_HOLDER, UNAVAILABLE, CANCELLED, GIVEN_BACK,

	LOSS, LOSS_IN_A_PAUSE, TAKEN_BY_FORCE, MAXIMUM_HOLD, MINIMUM_HOLD_MARKER, FENCED,

	DRAINED, CLOSED_WHILE_HOLDING

}
