package dev.distlock.annotation;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.util.List;
import java.util.concurrent.Future;
import java.util.stream.Stream;

import dev.distlock.DistributedLock;
import dev.distlock.OnBusy;
import io.reactivex.rxjava3.core.Single;
import jakarta.annotation.PostConstruct;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

import org.springframework.context.annotation.Lazy;
import org.springframework.http.ResponseEntity;

/** Beans whose method {@code run} must stop the start, each with what the error says. */
public final class Mistakes {

	private Mistakes() {
	}

	@Retention(RetentionPolicy.RUNTIME)
	@interface Says {

		String value();

	}

	@Says("private method")
	static class PrivateMethod {

		@DistributedLock(name = "a")
		@SuppressWarnings("UnusedMethod")
		private void run() {
		}

	}

	@Says("final method")
	public static class FinalMethod {

		@DistributedLock(name = "a")
		final void run() {
		}

	}

	@Says("static method")
	static class StaticMethod {

		@DistributedLock(name = "a")
		static void run() {
		}

	}

	@Says("lifecycle method")
	static class InitMethod {

		@PostConstruct
		@DistributedLock(name = "a")
		void run() {
		}

	}

	@Says("set key, name or both")
	static class NoKey {

		@DistributedLock
		void run() {
		}

	}

	@Says("#idd is unknown; the known variables are [#id, #p0, #a0]")
	static class Typo {

		@DistributedLock(key = "'order:' + #idd")
		void run(String id) {
		}

	}

	@Says("#b is unknown")
	static class TypoInArgument {

		@DistributedLock(key = "#ids.![concat(#b)]")
		void run(List<String> ids) {
		}

	}

	@Says("#p1 is unknown")
	static class TypoInCondition {

		@DistributedLock(name = "a", condition = "#p1 != null")
		void run(String id) {
		}

	}

	@Says("use name")
	static class LiteralKey {

		@DistributedLock(key = "daily-job")
		void run() {
		}

	}

	@Says("use name")
	static class BadSyntax {

		@DistributedLock(key = "job:daily")
		void run() {
		}

	}

	@Says("cannot be part of an expression")
	static class PlaceholderInExpression {

		@DistributedLock(key = "${user.name} + #id")
		void run(String id) {
		}

	}

	@Says("nowhere")
	static class MissingKeyProperty {

		@DistributedLock(key = "${nowhere}")
		void run() {
		}

	}

	@Says("no bean named 'tennant'")
	static class UnknownBean {

		@DistributedLock(key = "@tennant.id")
		void run() {
		}

	}

	@Says("waitTime is 'soon'")
	static class BadTime {

		@DistributedLock(name = "a", waitTime = "soon")
		void run() {
		}

	}

	@Says("nowhere")
	static class MissingPlaceholder {

		@DistributedLock(name = "a", leaseTime = "${nowhere}")
		void run() {
		}

	}

	@Says("more than max-hold-time")
	static class CrossedTimes {

		@DistributedLock(name = "a", minHoldTime = "2m", maxHoldTime = "1m")
		void run() {
		}

	}

	@Says("cannot be seen")
	static class PlainFuture {

		@DistributedLock(name = "a")
		Future<String> run() {
			return null;
		}

	}

	@Says("cannot be seen")
	static class LazyStream {

		@DistributedLock(name = "a")
		Stream<String> run() {
			return Stream.of();
		}

	}

	@Says("cannot be seen")
	static class WrappedFlux {

		@DistributedLock(name = "a")
		ResponseEntity<Flux<String>> run() {
			return null;
		}

	}

	@Says("no empty value")
	static class SkippedInt {

		@DistributedLock(name = "a", onBusy = OnBusy.SKIP)
		int run() {
			return 1;
		}

	}

	@Says("no empty value")
	static class SkippedString {

		@DistributedLock(name = "a", onBusy = OnBusy.SKIP)
		String run() {
			return "";
		}

	}

	@Says("no empty value")
	static class SkippedSingle {

		@DistributedLock(name = "a", onBusy = OnBusy.SKIP)
		Single<String> run() {
			return Single.never();
		}

	}

	@Says("no fallback method 'other'")
	static class MissingFallback {

		@DistributedLock(name = "a", fallback = "other")
		void run() {
		}

	}

	@Says("same parameters")
	static class FallbackParameters {

		@DistributedLock(name = "a", fallback = "other")
		void run(int id) {
		}

		void other(long id) {
		}

	}

	@Says("must return")
	static class FallbackResult {

		@DistributedLock(name = "a", fallback = "other")
		Mono<String> run() {
			return null;
		}

		Mono<Integer> other() {
			return null;
		}

	}

	@Lazy
	@Says("#typo is unknown")
	static class LazyBean {

		@DistributedLock(key = "#typo")
		void run() {
		}

	}

}
