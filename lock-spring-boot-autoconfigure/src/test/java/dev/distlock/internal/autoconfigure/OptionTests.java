package dev.distlock.internal.autoconfigure;

import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.RecordComponent;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

import dev.distlock.DistributedLock;
import dev.distlock.LockKeyResolver;
import dev.distlock.LockMode;
import dev.distlock.LockRequest;
import dev.distlock.OnLost;
import dev.distlock.OnUnavailable;
import dev.distlock.internal.aop.CallOverrides;
import dev.distlock.internal.options.LockOptions;
import dev.distlock.internal.options.LockPlanner;
import dev.distlock.internal.options.Overrides;
import dev.distlock.internal.store.Capabilities;
import dev.distlock.internal.store.Prefixes;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.source.MapConfigurationPropertySource;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.util.ReflectionUtils;
import org.springframework.util.StringUtils;

import static org.assertj.core.api.Assertions.assertThat;

/**
 * The annotation, the request and the settings agree on which options exist. A source
 * that lacks an option, or has something that is none, must say so here.
 */
class OptionTests {

	private static final List<String> OPTIONS = Stream.of(Overrides.class.getRecordComponents())
		.map(RecordComponent::getName)
		.filter((name) -> !name.equals("purpose"))
		.toList();

	/** For each type of value, one that is no default. */
	private static final Map<Class<?>, Object> SAMPLES = Map.of(Duration.class, Duration.ofSeconds(7), String.class,
			"7s", int.class, 7, Integer.class, 7, boolean.class, true, Boolean.class, true, LockMode.class,
			LockMode.SHARED, OnLost.class, OnLost.INTERRUPT, OnUnavailable.class, OnUnavailable.PROCEED);

	@ParameterizedTest
	@EnumSource
	void sourceOffersEveryOptionThatItDoesNotDisclaim(Source source) {
		assertThat(Stream.concat(source.options().keySet().stream(), source.lacks.stream()))
			.containsExactlyInAnyOrderElementsOf(OPTIONS);
		assertThat(source.members().keySet()).containsAll(source.others);
	}

	@ParameterizedTest
	@EnumSource
	void valueReachesTheOptionOfTheSameName(Source source) {
		source.options().forEach((name, type) -> {
			Object sample = name.equals("freshReads") ? false : SAMPLES.get(type);
			Object expected = (type == String.class) ? SAMPLES.get(Duration.class)
					: (type == LockMode.class) ? true : sample;
			Overrides said = source.saying(name, sample);
			assertThat(said).hasFieldOrPropertyWithValue(name, expected);
			assertThat(said.over(Overrides.NONE)).isEqualTo(said).isEqualTo(Overrides.NONE.over(said));
		});
	}

	@Test
	void requestsThatDifferInAnyOptionAreNotEqual() {
		Source.REQUEST.options()
			.forEach((name, type) -> assertThat(request(name, SAMPLES.get(type))).as(name)
				.isNotEqualTo(LockRequest.of("key")));
	}

	@Test
	void leaderHasTheDefaultLeaseButNoMaximumHoldTime() {
		Overrides defaults = settings("maxHoldTime", "1h").defaults();
		LockOptions leader = new LockPlanner(defaults, Map.of(), LockKeyResolver.DEFAULT, Capabilities.all("Any"),
				new Prefixes("", Map.of()))
			.leadership("leader")
			.options();
		assertThat(leader.policy().lease()).isEqualTo(defaults.leaseTime());
		assertThat(leader.policy().maxHold()).isNull();
	}

	private static Stream<Method> requestOptions() {
		return Stream.of(LockRequest.class.getMethods())
			.filter((method) -> method.getReturnType() == LockRequest.class
					&& !Modifier.isStatic(method.getModifiers()));
	}

	private static LockRequest request(String option, Object value) {
		Method method = requestOptions().filter((it) -> it.getName().equals(option)).findFirst().orElseThrow();
		return (LockRequest) ReflectionUtils.invokeMethod(method, LockRequest.of("key"),
				Arrays.copyOf(new Object[] { value }, method.getParameterCount()));
	}

	private static Map<String, Class<?>> componentsOf(Class<?> type) {
		return Stream.of(type.getRecordComponents())
			.collect(Collectors.toMap(RecordComponent::getName, RecordComponent::getType));
	}

	private static DistributedLockProperties settings(String name, Object value) {
		return new Binder(new MapConfigurationPropertySource(Map.of("locks." + name, value))).bindOrCreate("locks",
				DistributedLockProperties.class);
	}

	@SuppressWarnings("ImmutableEnumChecker")
	enum Source {

		ANNOTATION("onLost holdUntilCommit refreshEntities warnAfter",
				"key name onBusy fallback condition catchUp everyInstance") {
			@Override
			Map<String, Class<?>> members() {
				return Stream.of(DistributedLock.class.getDeclaredMethods())
					.collect(Collectors.toMap((method) -> method.getName().replaceAll("^mode$", "shared"),
							Method::getReturnType));
			}

			@Override
			Overrides saying(String option, Object value) {
				return CallOverrides.of(MergedAnnotation
					.of(DistributedLock.class, Map.of(option.equals("shared") ? "mode" : option, value))
					.synthesize(), (text) -> text);
			}
		},

		REQUEST("onUnavailable", "name") {
			@Override
			Map<String, Class<?>> members() {
				return requestOptions().collect(Collectors.toMap(Method::getName,
						(method) -> (method.getParameterCount() > 0) ? method.getParameterTypes()[0] : boolean.class));
			}

			@Override
			Overrides saying(String option, Object value) {
				return Overrides.of(request(option, value));
			}
		},

		NAMED_SETTINGS("shared fenced", "") {
			@Override
			Map<String, Class<?>> members() {
				return componentsOf(DistributedLockProperties.Named.class);
			}

			@Override
			Overrides saying(String option, Object value) {
				return settings("locks.job." + option, value).named().get("job");
			}
		},

		DEFAULT_SETTINGS("minHoldTime minHoldOnlyOnSuccess shared permits fenced onUnavailable freshReads",
				"store keyPrefix instanceName commandTimeout localHandoff fleetReports adviceMode locks replicas redlock jdbc adapters web") {
			@Override
			Map<String, Class<?>> members() {
				return componentsOf(DistributedLockProperties.class);
			}

			@Override
			Overrides saying(String option, Object value) {
				return settings(option, value).defaults();
			}
		};

		private final List<String> lacks;

		private final List<String> others;

		/** Takes the options that it lacks, and its members that are not options. */
		Source(String lacks, String others) {
			this.lacks = List.of(StringUtils.tokenizeToStringArray(lacks, " "));
			this.others = List.of(StringUtils.tokenizeToStringArray(others, " "));
		}

		/** Returns the type of each, by its name. */
		abstract Map<String, Class<?>> members();

		abstract Overrides saying(String option, Object value);

		Map<String, Class<?>> options() {
			Map<String, Class<?>> options = new HashMap<>(members());
			this.others.forEach(options::remove);
			return options;
		}

	}

}
