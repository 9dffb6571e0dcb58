package dev.distlock.keys;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.time.ZonedDateTime;
import java.util.Date;
import java.util.HashMap;
import java.util.List;

import dev.distlock.DistributedLock;

/** Beans whose key or name is refused at start-up, each with what the error says. */
final class KeyMistakes {

	private KeyMistakes() {
	}

	@Retention(RetentionPolicy.RUNTIME)
	@interface Says {

		String value();

	}

	record Slot(String room, Date start) {
	}

	@Says("time zone")
	static class ZonedArgument {

		@DistributedLock(key = "#when")
		void run(ZonedDateTime when) {
		}

	}

	@Says("time zone")
	static class ZonedProperty {

		@DistributedLock(key = "'slot:' + #slot.start")
		void run(Slot slot) {
		}

	}

	@Says("time zone")
	static class ZonedComponent {

		@DistributedLock(key = "#slots")
		void run(List<Slot> slots) {
		}

	}

	@Says("sorted one")
	@SuppressWarnings("NonApiType")
	static class UnsortedMap {

		@DistributedLock(key = "#filter")
		void run(HashMap<String, String> filter) {
		}

	}

	@Says("is a collection")
	static class JoinedList {

		@DistributedLock(key = "'a:' + #ids")
		void run(List<Long> ids) {
		}

	}

	@Says("as hex")
	static class Bytes {

		@DistributedLock(key = "#digest")
		void run(byte[] digest) {
		}

	}

	@Says("in key")
	static class TemplateInName {

		@DistributedLock(name = "sync-#{#tenant}")
		void run(String tenant) {
		}

	}

	@Says("in key")
	static class VariableInName {

		@DistributedLock(name = "sync#tenant")
		void run(String tenant) {
		}

	}

	@Says("in key")
	static class UnknownVariableInName {

		@DistributedLock(name = "sync:#tenant")
		void run() {
		}

	}

	@Says("has no text")
	static class MissingNameProperty {

		@DistributedLock(name = "${nowhere}")
		void run() {
		}

	}

	@Says("has no text")
	static class BlankNameProperty {

		@DistributedLock(name = "job-${blank}")
		void run() {
		}

	}

	@Says("@environment")
	static class QuotedPlaceholder {

		@DistributedLock(key = "'${job.name}:' + #id")
		void run(long id) {
		}

	}

	@Says("@environment")
	static class QuotedPlaceholderInCondition {

		@DistributedLock(name = "a", condition = "'${on}' == 'true'")
		void run() {
		}

	}

}
