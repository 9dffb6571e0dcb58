package dev.distlock.internal.engine;

import java.util.stream.IntStream;

import org.junit.jupiter.api.Test;

import static org.assertj.core.api.Assertions.assertThat;

class HotKeysTests {

	private static final long SECOND = 1_000_000_000;

	private final HotKeys keys = new HotKeys(0);

	@Test
	void keyOfManyShortWaitsOutlastsAFloodOfOthersInBoundedMemory() {
		IntStream.range(0, 300).forEach((it) -> this.keys.add("early" + it, "", 5000, 0));
		for (int i = 0; i < 200_000; i++) {
			this.keys.add("once" + i, "", 100, 0);
			if (i % 10 == 0) {
				this.keys.add("hot", "", 20, 0);
			}
		}
		assertThat(this.keys.tallies()).hasSizeLessThanOrEqualTo(512)
			.anyMatch((it) -> it.key().equals("hot") && it.waited() > 390_000 && it.waited() <= 400_000);
	}

	@Test
	void waitIsForgottenAfterHalfAMinuteToAMinute() {
		this.keys.add("key", "", 1, 29 * SECOND);
		assertThat(this.keys.copy(59 * SECOND).tallies()).hasSize(1);
		assertThat(this.keys.copy(60 * SECOND).tallies()).isEmpty();
		this.keys.add("key", "", 1, 61 * SECOND);
		assertThat(this.keys.copy(121 * SECOND).tallies()).isEmpty();
	}

}
