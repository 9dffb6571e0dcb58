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
 * Reads a subscriber's Reactor context, also across operators that carry none, such as
 * RxJava's. Only their private link to the next subscriber tells a step of a locked
 * subscription from one that merely started beside it, and must wait. Where the chain
 * cannot be followed, nothing is found, so nothing re-enters.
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

	static @Nullable Object find(Subscriber<?> start, Object key) {
		Object subscriber = start;
		// A Reactor operator sees the context of all that follow it without a gap.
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
