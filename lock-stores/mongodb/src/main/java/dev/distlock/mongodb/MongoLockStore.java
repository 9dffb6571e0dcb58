package dev.distlock.mongodb;

import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;

import com.mongodb.ErrorCategory;
import com.mongodb.MongoClientSettings;
import com.mongodb.MongoSocketException;
import com.mongodb.MongoTimeoutException;
import com.mongodb.MongoWriteException;
import com.mongodb.ReadConcern;
import com.mongodb.ReadPreference;
import com.mongodb.WriteConcern;
import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.model.BulkWriteOptions;
import com.mongodb.client.model.Filters;
import com.mongodb.client.model.Projections;
import com.mongodb.client.model.ReplaceOneModel;
import com.mongodb.client.model.Sorts;
import com.mongodb.client.model.UpdateOptions;
import com.mongodb.connection.ServerDescription;
import dev.distlock.spi.LockStore;
import dev.distlock.spi.LockStore.Content;
import dev.distlock.spi.LockStore.Replacement;
import dev.distlock.spi.LockStore.Versioned;
import org.bson.Document;
import org.bson.conversions.Bson;
import org.jspecify.annotations.Nullable;

/**
 * Keeps locks in the collection {@code distlock}, one document for each key.
 * {@code distributed-lock.store=mongodb} creates one on the application's client. Declare
 * it as a bean only to use another client or database.
 * <p>
 * It reads from the primary and writes with a majority, whatever the client's defaults
 * are. It uses no session of a caller's, and so joins no transaction.
 */
public final class MongoLockStore implements LockStore {

	private static final String COLLECTION = "distlock";

	private static final String ID = "_id";

	private static final String VALUE = "value";

	private static final String SINCE = "since";

	private static final String EXPIRES_AT = "expiresAt";

	private static final String VERSION = "version";

	private static final String READ_AT = "readAt";

	private static final String HAS_EXPIRED = "hasExpired";

	/** The server's time in microseconds. It is the same throughout one command. */
	private static final Document NOW = operator("$multiply", operator("$toLong", "$$NOW"), 1000L);

	private static final Document EXPIRED = operator("$lte", "$" + EXPIRES_AT, NOW);

	private static final Bson WITH_TIME = Projections.fields(Projections.include(VALUE, SINCE, EXPIRES_AT, VERSION),
			Projections.computed(READ_AT, NOW));

	/** The most documents that one step of the clean-up looks at. */
	private static final int PAGE = 500;

	private final MongoClient client;

	private final MongoCollection<Document> documents;

	/**
	 * Creates a store. It does not connect, and never closes the client.
	 * @param timeout for each call; a little below {@code command-timeout}, so that
	 * errors tell MongoDB's reason
	 */
	public MongoLockStore(MongoClient client, String database, Duration timeout) {
		if (timeout.toMillis() < 1) {
			throw new IllegalArgumentException("The timeout must be at least 1 ms, but is " + timeout);
		}
		this.client = client;
		this.documents = client.getDatabase(database)
			.getCollection(COLLECTION)
			.withCodecRegistry(MongoClientSettings.getDefaultCodecRegistry())
			.withReadPreference(ReadPreference.primary())
			.withReadConcern(ReadConcern.LOCAL)
			.withWriteConcern(WriteConcern.MAJORITY.withJournal(true))
			.withTimeout(timeout.toMillis(), TimeUnit.MILLISECONDS);
	}

	@Override
	public @Nullable Versioned read(String key) {
		Document found = this.documents.find(Filters.eq(ID, key)).projection(WITH_TIME).first();
		return (found != null) ? recordOf(found) : null;
	}

	@Override
	public Map<String, Versioned> readAll(Set<String> keys) {
		Map<String, Versioned> records = new HashMap<>();
		this.documents.find(Filters.in(ID, keys))
			.projection(WITH_TIME)
			.forEach((found) -> records.put(found.getString(ID), recordOf(found)));
		return records;
	}

	/**
	 * An insert cannot use the server's clock, so this is an update that matches nothing.
	 */
	@Override
	public boolean insert(String key, String value, long life) {
		Bson absent = Filters.and(Filters.eq(ID, key), Filters.exists(VERSION, false));
		// Without $literal, a value that begins with $ would be evaluated.
		Document fields = new Document(VALUE, new Document("$literal", value)).append(SINCE, NOW)
			.append(EXPIRES_AT, operator("$add", NOW, life));
		try {
			this.documents.updateOne(absent, setting(fields), new UpdateOptions().upsert(true));
			return true;
		}
		catch (MongoWriteException ex) {
			if (ex.getError().getCategory() != ErrorCategory.DUPLICATE_KEY) {
				throw ex;
			}
			return false;
		}
	}

	@Override
	public boolean replace(String key, Object version, Content next) {
		return this.documents.replaceOne(unchanged(key, version), documentOf(next, newVersion()))
			.getMatchedCount() == 1;
	}

	@Override
	public Set<String> replaceAll(List<Replacement> replacements) {
		// The keys differ, so they can share one version.
		String version = newVersion();
		List<ReplaceOneModel<Document>> writes = replacements.stream()
			.map((one) -> new ReplaceOneModel<>(unchanged(one.key(), one.version()), documentOf(one.next(), version)))
			.toList();
		Set<String> keys = replacements.stream().map(Replacement::key).collect(Collectors.toSet());
		if (this.documents.bulkWrite(writes, new BulkWriteOptions().ordered(false)).getMatchedCount() == keys.size()) {
			return keys;
		}
		// The count does not say which documents had changed.
		return this.documents.find(Filters.and(Filters.in(ID, keys), Filters.eq(VERSION, version)))
			.projection(Projections.include(ID))
			.map((found) -> found.getString(ID))
			.into(new HashSet<>());
	}

	@Override
	public boolean delete(String key, Object version) {
		return this.documents.deleteOne(unchanged(key, version)).getDeletedCount() == 1;
	}

	@Override
	public boolean extendIfEqual(String key, String value, long life) {
		Document fields = new Document(EXPIRES_AT, operator("$max", "$" + EXPIRES_AT, operator("$add", NOW, life)));
		return this.documents.updateOne(liveWith(key, value), setting(fields)).getMatchedCount() == 1;
	}

	@Override
	public boolean deleteIfEqual(String key, String value) {
		return this.documents.deleteOne(liveWith(key, value)).getDeletedCount() == 1;
	}

	/**
	 * Cleans one page of the keys. A TTL index would do the same, but every lock and
	 * release would have to update it.
	 */
	@Override
	public @Nullable String deleteExpired(@Nullable String from) {
		List<Document> page = this.documents.find(Filters.gt(ID, (from != null) ? from : ""))
			.projection(Projections.computed(HAS_EXPIRED, EXPIRED))
			.sort(Sorts.ascending(ID))
			.limit(PAGE)
			.batchSize(PAGE)
			.into(new ArrayList<>());
		List<String> expired = page.stream()
			.filter((found) -> found.getBoolean(HAS_EXPIRED))
			.map((found) -> found.getString(ID))
			.toList();
		if (!expired.isEmpty()) {
			this.documents.deleteMany(Filters.and(Filters.in(ID, expired), Filters.expr(EXPIRED)));
		}
		return (page.size() == PAGE) ? page.get(PAGE - 1).getString(ID) : null;
	}

	/** A replica set that is electing a primary is still in reach. */
	@Override
	public boolean isOutage(Exception failure) {
		return (failure instanceof MongoTimeoutException || failure instanceof MongoSocketException)
				&& this.client.getClusterDescription()
					.getServerDescriptions()
					.stream()
					.noneMatch(ServerDescription::isOk);
	}

	private static Bson unchanged(String key, Object version) {
		return Filters.and(Filters.eq(ID, key), Filters.eq(VERSION, version));
	}

	private static Bson liveWith(String key, String value) {
		return Filters.and(Filters.eq(ID, key), Filters.eq(VALUE, value), Filters.expr(operator("$not", EXPIRED)));
	}

	/** Returns a pipeline that sets each field to its expression, with a new version. */
	private static List<Document> setting(Document fields) {
		return List.of(new Document("$set", fields.append(VERSION, newVersion())));
	}

	private static Document documentOf(Content content, String version) {
		return new Document(VALUE, content.value()).append(SINCE, content.since())
			.append(EXPIRES_AT, content.expiresAt())
			.append(VERSION, version);
	}

	private static Versioned recordOf(Document found) {
		Content content = new Content(found.getString(VALUE), found.getLong(SINCE), found.getLong(EXPIRES_AT));
		return new Versioned(content, found.getString(VERSION), found.getLong(READ_AT));
	}

	private static String newVersion() {
		return UUID.randomUUID().toString();
	}

	private static Document operator(String name, Object... arguments) {
		return new Document(name, List.of(arguments));
	}

}
