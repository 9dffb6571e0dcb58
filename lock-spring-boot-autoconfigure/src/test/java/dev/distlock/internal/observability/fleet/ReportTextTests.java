package dev.distlock.internal.observability.fleet;

import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.function.Supplier;

import dev.distlock.FleetView;
import dev.distlock.LockMode;
import dev.distlock.internal.store.ReportStore;
import org.junit.jupiter.api.Test;

import static org.assertj.core.api.Assertions.assertThat;

class ReportTextTests {

	@Test
	void anyTextSurvivesAReport() {
		Random random = new Random(15);
		int[] letters = " \n\r\f\t%+*_'\"<\\a锁🔒\u0000\u2028".codePoints().toArray();
		Supplier<String> text = () -> new String(random.ints(8, 0, letters.length).map((it) -> letters[it]).toArray(),
				0, 8);
		for (int i = 0; i < 500; i++) {
			FleetView.Entry entry = new FleetView.Entry(text.get(), text.get(), LockMode.SHARED, text.get(), text.get(),
					Duration.ofMillis(i), (i % 2 == 0) ? null : text.get(), i % 3 == 0,
					List.of(text.get(), text.get()));
			FleetView view = new FleetView(List.of(entry), List.of(entry, entry),
					List.of(new FleetView.Deadlock(List.of(entry))),
					List.of(new FleetView.HotKey(text.get(), text.get(), i, Duration.ofMillis(i))), i % 5 == 0);
			assertThat(ReportText.viewIn(posted(ReportText.of(view)))).isEqualTo(view);
			List<BlockedWait> blocked = List.of(new BlockedWait("id", i, i % 2 == 0, 2, entry,
					entry.holding()
						.stream()
						.map((key) -> new BlockedWait.HeldKey(key, "f0", Long.MAX_VALUE))
						.toList()));
			assertThat(ReportText.blockedIn(posted(ReportText.of(blocked)))).isEqualTo(blocked);
		}
	}

	@Test
	void storedFormIsFixed() {
		FleetView.Entry entry = new FleetView.Entry("order:7", "order", LockMode.EXCLUSIVE, "shop 1", "main",
				Duration.ofMillis(1500), null, false, List.of("user:1"));
		String words = "order%3A7 order EXCLUSIVE shop+1 main 1500  false user%3A1\n";
		assertThat(ReportText
			.of(new FleetView(List.of(entry), List.of(entry), List.of(new FleetView.Deadlock(List.of(entry))),
					List.of(new FleetView.HotKey("k", "n", 2, Duration.ofMillis(30))), true)))
			.isEqualTo("hold " + words + "wait " + words + "hot k n 2 30\ndeadlock 0 " + words + "truncated\n");
		assertThat(ReportText
			.of(List.of(new BlockedWait("id", 4, true, 1, entry, List.of(new BlockedWait.HeldKey("user:1", "f0", 3))))))
			.isEqualTo("blocked id 4 true 1 f0_3 " + words);
	}

	private static ReportStore.Posting posted(String text) {
		assertThat(text.replace("\n", "")).matches("[ -~]*");
		return new ReportStore.Posting("author", Duration.ZERO, text);
	}

}
