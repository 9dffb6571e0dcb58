package dev.distlock.stores.mongodb;

import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;

import com.mongodb.ConnectionString;
import com.mongodb.MongoClientSettings;
import com.mongodb.ServerApi;
import com.mongodb.ServerApiVersion;
import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.model.Filters;
import com.mongodb.client.model.Updates;
import dev.distlock.Lease;
import dev.distlock.LockAdmin;
import dev.distlock.LockRequest;
import dev.distlock.mongodb.MongoLockStore;
import dev.distlock.spi.LockStore;
import dev.distlock.stores.LockContract;
import dev.distlock.stores.SharedLockContract;
import dev.distlock.support.Instance;
import dev.distlock.support.MongoBeans;
import dev.distlock.support.MongoServers;
import dev.distlock.support.Rig;
import dev.distlock.support.Slow;
import org.bson.Document;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

import org.springframework.data.mongodb.MongoDatabaseFactory;
import org.springframework.data.mongodb.MongoTransactionManager;
import org.springframework.data.mongodb.core.MongoTemplate;
import org.springframework.transaction.support.TransactionTemplate;

import static dev.distlock.support.Rig.PATIENCE;
import static dev.distlock.support.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;

/** An application's locks in MongoDB. */
@Slow
class MongoStoreTests extends LockContract implements SharedLockContract {

	/** Transactions need a replica set. */
	@AutoClose
	private final MongoServers servers = MongoServers.replicaSet(1, Duration.ofSeconds(10));

	private final String uri = this.servers.newDatabase();

	@Override
	public Instance newInstance(String... settings) {
		return new Instance(Rig.with(MongoBeans.settings(this.uri, "distributed-lock.command-timeout=20s"), settings),
				(context) -> context.register(MongoBeans.class));
	}

	@Override
	protected Set<String> storedKeys() {
		return documents().find(Filters.not(Filters.regex("_id", "^lock:~[a-z]")))
			.map((document) -> document.getString("_id"))
			.into(new HashSet<>());
	}

	@Override
	protected void delete(String key) {
		documents().deleteOne(Filters.eq("_id", "lock:" + key));
	}

	private MongoCollection<Document> documents() {
		return this.first.bean(MongoDatabaseFactory.class).getMongoDatabase().getCollection("distlock");
	}

	@Test
	void lockDoesNotJoinItsCallersTransaction() {
		MongoDatabaseFactory factory = this.first.bean(MongoDatabaseFactory.class);
		MongoTemplate mongo = new MongoTemplate(factory);
		Lease lease = new TransactionTemplate(new MongoTransactionManager(factory)).execute((status) -> {
			Lease taken = this.here.acquire(KEY);
			mongo.insert(new Document(), "orders");
			status.setRollbackOnly();
			return taken;
		});
		assertThat(mongo.findAll(Document.class, "orders")).isEmpty();
		assertThat(this.there.tryAcquire(KEY, Duration.ZERO)).isEmpty();
		lease.close();
	}

	/** The values are worked out from docs/maintainers/stored-formats.md. */
	@Test
	void lockIsStoredInTheFirstFormat() {
		long before = TimeUnit.MILLISECONDS.toMicros(System.currentTimeMillis());
		Document stored = this.here.execute(KEY, (lease) -> documents().find(Filters.eq("_id", "lock:key")).first());
		assertThat(stored).containsOnlyKeys("_id", "value", "since", "expiresAt", "version");
		assertThat(stored.getString("value")).matches("holds 0 first:[0-9a-f]{32}:\\d+:x");
		assertThat(stored.getLong("since")).isBetween(before, before + 60_000_000);
		assertThat(stored.getLong("expiresAt")).isEqualTo(stored.getLong("since") + 30_000_000);
		assertThat(stored.getString("version")).hasSize(36);
	}

	@Test
	void documentOfTheFirstFormatIsHonouredUntilItExpiresAndThenRemoved() {
		String id = "0123456789abcdef0123456789abcdef";
		long inAMinute = TimeUnit.MILLISECONDS.toMicros(System.currentTimeMillis() + 60_000);
		documents().insertOne(
				document("lock:key", "holds 0 old:" + id + ":7:x\nwaits 30000000 next:" + id + ":1:2", inAMinute));
		LockAdmin.State state = this.first.bean(LockAdmin.class).inspect("key");
		assertThat(state.holders()).extracting(LockAdmin.Holder::instance).containsExactly("old");
		assertThat(state.queue()).containsExactly("next");
		assertThat(this.here.tryAcquire(KEY, Duration.ZERO)).isEmpty();
		documents().updateOne(Filters.eq("_id", "lock:key"), Updates.inc("expiresAt", -60_000_000L));
		eventually().until(() -> storedKeys().isEmpty());
	}

	@Test
	void cleanUpGetsPastMoreLiveDocumentsThanOneStepLooksAt() {
		long now = TimeUnit.MILLISECONDS.toMicros(System.currentTimeMillis());
		documents().insertMany(IntStream.range(0, 1200)
			.mapToObj((i) -> document("lock:" + (1000 + i), "text", (i < 600) ? now + 600_000_000 : now))
			.toList());
		eventually().pollInterval(Duration.ofMillis(100)).until(() -> storedKeys().size() == 600);
		assertThat(documents().deleteMany(Filters.eq("expiresAt", now + 600_000_000)).getDeletedCount()).isEqualTo(600);
	}

	private static Document document(String key, String value, long expiresAt) {
		return new Document("_id", key).append("value", value)
			.append("since", expiresAt - 60_000_000)
			.append("expiresAt", expiresAt)
			.append("version", "any text");
	}

	@Test
	void manyPermitsOfOneKeyAreFencedAndReleasedAtOnce() {
		LockRequest permit = KEY.permits(100).fenced();
		List<CompletableFuture<Lease>> asked = IntStream.range(0, 100)
			.mapToObj((i) -> either(i).acquireAsync(permit))
			.toList();
		List<Lease> leases = asked.stream().map(CompletableFuture::join).toList();
		assertThat(leases).map(Lease::fencingToken).doesNotHaveDuplicates();
		assertThat(leases.stream().map(Lease::closeAsync).toList())
			.allSatisfy((closed) -> assertThat(closed).succeedsWithin(PATIENCE));
	}

	@Test
	void manyWaitersOnDistinctKeysAreAllServed() throws Exception {
		serveWaitersOnDistinctKeys(300, () -> assertThat(storedKeys()).hasSize(300));
	}

	@Test
	void beanOfTheManualKeepsLocksInAnotherDatabase() {
		Instance app = this.rig.start(List.of("spring.mongodb.uri=" + this.uri), MongoBeans.class,
				LockStoreConfiguration.class);
		MongoCollection<Document> elsewhere = app.bean(MongoClient.class)
			.getDatabase("locks")
			.getCollection("distlock");
		app.locks().executeWithoutResult(KEY, (lease) -> {
			assertThat(elsewhere.countDocuments(Filters.eq("_id", "lock:key"))).isOne();
			assertThat(storedKeys()).isEmpty();
		});
	}

	/** Otherwise one key that a waiter has changed would cost a hundred single writes. */
	@Test
	void batchSaysWhichOfItsKeysItHasReplaced() {
		MongoClient strict = this.rig.own(MongoClients.create(MongoClientSettings.builder()
			.applyConnectionString(new ConnectionString(this.uri))
			.serverApi(ServerApi.builder().version(ServerApiVersion.V1).strict(true).build())
			.build()));
		MongoLockStore store = new MongoLockStore(strict, "batch", PATIENCE);
		List<String> keys = List.of("a", "b", "c");
		keys.forEach((key) -> store.insert(key, "value", 60_000_000));
		Map<String, LockStore.Versioned> read = store.readAll(Set.copyOf(keys));
		store.extendIfEqual("b", "value", 120_000_000);
		assertThat(store.replaceAll(keys.stream()
			.map((key) -> new LockStore.Replacement(key, read.get(key).version(), read.get(key).content()))
			.toList())).containsExactlyInAnyOrder("a", "c");
	}

}
