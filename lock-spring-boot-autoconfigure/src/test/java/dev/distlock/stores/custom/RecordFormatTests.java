package dev.distlock.stores.custom;

import java.time.Duration;
import java.util.concurrent.TimeUnit;

import dev.distlock.internal.store.JobStore;
import dev.distlock.internal.store.ReportStore;
import dev.distlock.internal.store.ReportStore.Posting;
import dev.distlock.internal.store.record.PlainRecordStore;
import dev.distlock.internal.store.record.RecordStore;
import dev.distlock.spi.LockStore.Content;
import org.junit.jupiter.api.Test;

import static org.assertj.core.api.Assertions.assertThat;

/**
 * The records beside the locks. The values are worked out from
 * docs/maintainers/stored-formats.md, and every release must keep them.
 */
class RecordFormatTests {

	private static final long START = 1_800_000_000_000_000L;

	private static final Duration MINUTE = Duration.ofMinutes(1);

	private long now = START;

	private final MapStore records = new MapStore() {
		@Override
		long now() {
			return RecordFormatTests.this.now;
		}
	};

	private final RecordStore store = new PlainRecordStore(this.records, "lock:");

	@Test
	void fencingTokensFollowTheClockAndRiseWhenItGoesBack() throws Exception {
		assertThat(this.store.nextFencingToken("lock:a", 1)).isEqualTo(START);
		assertThat(content("lock:~fence:466"))
			.isEqualTo(new Content("1800000000000000", START, START + TimeUnit.DAYS.toMicros(36_500)));
		this.now -= 5;
		assertThat(this.store.nextFencingToken("lock:a", 1)).isEqualTo(START + 1);
	}

	@Test
	void reportHasARecordAndALineInItsTopicsIndex() throws Exception {
		this.store.writeReport("locks", "author", "text\n", Duration.ofSeconds(2));
		assertThat(content("lock:~reports:locks:author")).isEqualTo(new Content("text\n", START, START + 2_000_000));
		assertThat(content("lock:~reports:locks"))
			.isEqualTo(new Content("index\n1800000012000000 author", START, START + 12_000_000));
	}

	@Test
	void jobHasARecordAndALineInTheIndex() throws Exception {
		this.store.writeJob(new JobStore.Entry("id", 7, "some words"), MINUTE);
		assertThat(content("lock:~jobs:id")).isEqualTo(new Content("7 some words", START, START + 60_000_000));
		assertThat(content("lock:~jobs").value()).isEqualTo("index\n1800000120000000 id");
	}

	@Test
	void reportThatIsRenewedStaysListedAndOneThatIsNotLeavesTheIndex() throws Exception {
		this.store.writeReport("locks", "gone", "text", Duration.ofSeconds(2));
		for (int second = 1; second <= 60; second++) {
			this.store.writeReport("locks", "staying", "text " + second, Duration.ofSeconds(2));
			this.now += 1_999_999;
			this.store.deleteExpired(null);
			assertThat(this.store.readReports("locks"))
				.contains(new Posting("staying", Duration.ofNanos(1_999_999_000), "text " + second));
		}
		assertThat(content("lock:~reports:locks").value()).doesNotContain("gone");
	}

	@Test
	void readOfReportsIsBoundedInNumberAndInBytes() throws Exception {
		for (int i = 0; i <= ReportStore.MOST_REPORTS; i++) {
			this.store.writeReport("locks", "author" + i, "x".repeat(ReportStore.MOST_BYTES / 100), MINUTE);
		}
		assertThat(this.store.readReports("locks")).hasSize(ReportStore.MOST_REPORTS)
			.filteredOn((posting) -> !posting.text().isEmpty())
			.hasSize(100);
	}

	private Content content(String key) {
		assertThat(this.records.rows).containsKey(key);
		return this.records.rows.get(key).content();
	}

}
