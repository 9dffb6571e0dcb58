package dev.distlock.internal.jobs;

import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.util.Locale;

import org.jspecify.annotations.Nullable;

import org.springframework.scheduling.support.CronExpression;

/** When a job is due. Its text is part of the stored format. */
public sealed interface Schedule {

	String text();

	/** Returns the text that tells this schedule from others of its method. */
	default String identity() {
		return text();
	}

	/** Returns the time after which ticks count for an instance that starts then. */
	Instant origin(Instant start);

	/** Returns the ticks that follow a run, or the origin. */
	Ticks after(Instant lastTick, Instant lastEnd);

	static Schedule parse(String text) {
		String rest = text.substring(text.indexOf(' ') + 1);
		if (text.startsWith("cron ")) {
			int zone = rest.lastIndexOf(' ');
			return new Cron(CronExpression.parse(rest.substring(0, zone)), ZoneId.of(rest.substring(zone + 1)), true);
		}
		Duration period = Duration.parse(rest);
		return text.startsWith("fixedRate ") ? new FixedRate(period) : new FixedDelay(period);
	}

	/**
	 * Due at the times of a cron expression.
	 *
	 * @param zoneIsNamed false for the scheduler's zone, which instances need not share
	 */
	record Cron(CronExpression expression, ZoneId zone, boolean zoneIsNamed) implements Schedule {

		/**
		 * Stands for the next tick of an expression that has none, such as 30 February.
		 */
		private static final Instant NEVER = Instant.parse("9999-01-01T00:00:00Z");

		@Override
		public String text() {
			return textWithoutZone() + " " + this.zone;
		}

		@Override
		public String identity() {
			return this.zoneIsNamed ? text() : textWithoutZone();
		}

		private String textWithoutZone() {
			return "cron " + this.expression.toString().strip().replaceAll("\\s+", " ").toUpperCase(Locale.ROOT);
		}

		@Override
		public Instant origin(Instant start) {
			return start;
		}

		@Override
		public Ticks after(Instant lastTick, Instant lastEnd) {
			return (time) -> {
				ZonedDateTime next = this.expression.next(time.atZone(this.zone));
				return (next != null) ? next.toInstant() : NEVER;
			};
		}

	}

	record FixedRate(Duration period) implements Schedule {

		@Override
		public String text() {
			return "fixedRate " + this.period;
		}

		@Override
		public Instant origin(Instant start) {
			return start.minus(this.period);
		}

		@Override
		public Ticks after(Instant lastTick, Instant lastEnd) {
			return (time) -> {
				long passed = Math.floorDiv(Duration.between(lastTick, time).toMillis(), this.period.toMillis());
				return lastTick.plus(this.period.multipliedBy(passed + 1));
			};
		}

	}

	record FixedDelay(Duration delay) implements Schedule {

		@Override
		public String text() {
			return "fixedDelay " + this.delay;
		}

		@Override
		public Instant origin(Instant start) {
			return start.minus(this.delay);
		}

		@Override
		public Ticks after(Instant lastTick, Instant lastEnd) {
			return new Ticks() {

				@Override
				public Instant next(Instant time) {
					return Ticks.later(time, lastEnd).plus(FixedDelay.this.delay);
				}

				/** No further tick comes until the next one has run. */
				@Override
				public @Nullable Instant latest(Instant after, Instant until) {
					return next(after).isAfter(until) ? null : next(after);
				}

			};
		}

	}

}
