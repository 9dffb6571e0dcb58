package dev.distlock.chaos;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.ThreadLocalRandom;

import org.springframework.boot.convert.DurationStyle;

/**
 * Deals faults from a shuffled deck, one at a time. A seed fixes their order, victims and
 * lengths, but not how the processes interleave.
 */
final class Nemesis {

	private Nemesis() {
	}

	static Duration duration() {
		return DurationStyle.detectAndParse(System.getProperty("chaos.duration", "12s"));
	}

	static long seed() {
		return Long.parseLong(System.getProperty("chaos.seed", "" + ThreadLocalRandom.current().nextInt(1_000_000)));
	}

	/** Goes on past the duration to finish the first deck. Counts faults by name. */
	static Map<String, Integer> run(List<Fault> faults, Contenders contenders, Duration duration, long seed)
			throws InterruptedException {
		Random random = new Random(seed);
		Map<String, Integer> counts = new TreeMap<>();
		List<Fault> deck = new ArrayList<>();
		long start = System.nanoTime();
		for (int dealt = 0; dealt < faults.size() || System.nanoTime() - start < duration.toNanos(); dealt++) {
			if (deck.isEmpty()) {
				deck.addAll(faults);
				Collections.shuffle(deck, random);
			}
			Fault fault = deck.remove(0);
			Fault.Target target = new Fault.Target(contenders, random.nextInt(Contenders.COUNT),
					Contender.KEYS.get(random.nextInt(Contender.KEYS.size())), random);
			contenders.hold(target.holder(), target.key());
			fault.action().strike(target);
			contenders.goOn();
			counts.merge(fault.name(), 1, Integer::sum);
			target.last(0, 0.3);
		}
		return counts;
	}

}
