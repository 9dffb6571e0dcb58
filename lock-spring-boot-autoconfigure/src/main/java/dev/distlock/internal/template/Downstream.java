package dev.distlock.internal.template;

import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

import org.jspecify.annotations.Nullable;
import org.reactivestreams.Subscriber;
import reactor.core.CoreSubscriber;
import reactor.core.Scannable;

import org.springframework.util.ReflectionUtils;

/**
 * Reads a subscriber's Reactor context, also across RxJava's operators, which carry no
 * context. Only an operator's private link to the next subscriber shows whether a call is
 * a step of a locked subscription, and may re-enter, or was merely started beside it.
 * <p>
 * This fails safely. Where a link cannot be followed, no lock is found, and the call
 * waits like any other caller.
 */
final class Downstream {

	private static final int MAX_STEPS = 1000;

	private static final List<String> LIBRARIES = List.of("io.reactivex.", "reactor.adapter.");

	private static final ClassValue<Optional<Field>> LINK = new ClassValue<>() {
		@Override
		protected Optional<Field> computeValue(Class<?> type) {
			List<Field> fields = new ArrayList<>();
			if (LIBRARIES.stream().anyMatch(type.getName()::startsWith)) {
				ReflectionUtils.doWithFields(type, fields::add, (field) -> rank(field) > 0);
			}
			return fields.stream().max(Comparator.comparingInt(Downstream::rank)).filter(Field::trySetAccessible);
		}
	};

	private Downstream() {
	}

	/** How likely the field is to hold the next subscriber; 0 if it does not. */
	private static int rank(Field field) {
		if (field.getName().matches("downstream|parent")) {
			return 3;
		}
		return field.getType().getName().matches(".*(Observer|Subscriber)") ? 2 : field.isSynthetic() ? 1 : 0;
	}

	/** Returns the nearest value under the context key, or null. */
	static @Nullable Object find(Subscriber<?> start, Object key) {
		Object subscriber = start;
		// A Reactor operator sees the contexts up to the next RxJava operator. So only
		// the first operator after such a gap needs to be asked.
		boolean afterGap = true;
		for (int steps = 0; subscriber != null && steps < MAX_STEPS; steps++) {
			if (afterGap && subscriber instanceof CoreSubscriber<?> core && core.currentContext().hasKey(key)) {
				return core.currentContext().get(key);
			}
			Optional<Field> link = LINK.get(subscriber.getClass());
			afterGap = link.isPresent();
			subscriber = link.isPresent() ? ReflectionUtils.getField(link.get(), subscriber)
					: (subscriber instanceof Scannable operator) ? operator.scanUnsafe(Scannable.Attr.ACTUAL) : null;
		}
		return null;
	}

}
