package dev.distlock.internal.observability;

import java.lang.System.Logger.Level;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;

import dev.distlock.FleetView;
import dev.distlock.JobStatus;
import dev.distlock.LockAdmin;
import dev.distlock.LockMode;
import dev.distlock.internal.engine.LockEngine;
import dev.distlock.internal.jobs.Jobs;
import dev.distlock.internal.observability.fleet.ReportMerger;
import dev.distlock.internal.observability.fleet.Reporter;
import dev.distlock.internal.options.KeySet;
import dev.distlock.internal.store.HoldId;
import dev.distlock.internal.store.Inspector;
import dev.distlock.internal.store.Mode;
import dev.distlock.internal.store.ReportStore;
import dev.distlock.internal.store.Snapshot;
import dev.distlock.internal.store.StoreException;
import dev.distlock.internal.support.LogText;
import org.jspecify.annotations.Nullable;

/** Asks the engine about this instance, and the store about all. */
public final class DefaultLockAdmin implements LockAdmin {

	private static final System.Logger LOG = System.getLogger(DefaultLockAdmin.class.getName());

	private final LockEngine engine;

	private final Inspector store;

	private final ReportMerger reports;

	private final Jobs jobs;

	public DefaultLockAdmin(LockEngine engine, Inspector store, Reporter reporter, Jobs jobs) {
		this.jobs = jobs;
		this.reports = new ReportMerger(reporter);
		this.engine = engine;
		this.store = store;
	}

	@Override
	public State inspect(String key) {
		Snapshot found = await(key, this.store.inspect(KeySet.checked(key)));
		return new State(key, found.holders().stream().map(DefaultLockAdmin::holder).toList(),
				found.queue().stream().map(HoldId::instanceName).toList());
	}

	private static Holder holder(Snapshot.Entry entry) {
		HoldId id = entry.id();
		if (id == null) {
			return new Holder(null, null, LockMode.EXCLUSIVE, 1, entry.remaining());
		}
		Mode mode = id.mode();
		return new Holder(id.instanceName(), id.text(), mode.isExclusive() ? LockMode.EXCLUSIVE : LockMode.SHARED,
				mode.isReader() ? 0 : (int) mode.capacity(), entry.remaining());
	}

	@Override
	public List<LocalHold> heldHere() {
		List<LocalHold> held = new ArrayList<>();
		this.engine.forEachHold((key, id, caller) -> held
			.add(new LocalHold(key, caller.label(), id.text(), caller.thread().getName(), caller.age())));
		held.sort(Comparator.comparing(LocalHold::age).reversed());
		return held;
	}

	@Override
	public FleetView fleet(@Nullable String name, @Nullable String keyPrefix) {
		return this.reports.view(StoreException.await(this.store.reports().read(ReportStore.Topic.LOCKS),
				"The fleet view is unavailable.", List.of()), name, keyPrefix);
	}

	@Override
	public List<JobStatus> jobs() {
		return this.jobs.statuses();
	}

	@Override
	public boolean forceRelease(String key, String expectedToken) {
		HoldId id = HoldId.parse(Objects.requireNonNullElse(expectedToken, ""));
		if (id == null) {
			throw new IllegalArgumentException("That is not a lock's token. Inspect the key, and copy its holder's");
		}
		boolean released = await(key, this.store.evict(KeySet.checked(key), id));
		if (released) {
			LOG.log(Level.WARNING,
					"Lock " + LogText.of(key) + " was taken by force from " + LogText.of(id.instanceName()));
		}
		return released;
	}

	private static <T> T await(String key, CompletableFuture<T> reply) {
		return StoreException.await(reply, "Lock " + LogText.of(key) + " is unavailable.", List.of(key));
	}

}
