package com.example.shop;

import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;

import com.mongodb.ConnectionString;
import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import com.mongodb.client.MongoDatabase;
import com.mongodb.client.model.Filters;
import dev.distlock.LockRequest;
import dev.distlock.LockTemplate;
import dev.distlock.ReactiveLockTemplate;
import dev.distlock.support.MongoServers;
import org.bson.Document;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.publisher.Mono;

import org.springframework.aop.framework.ProxyFactory;
import org.springframework.aop.scope.ScopedProxyUtils;
import org.springframework.aop.target.SingletonTargetSource;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.BeanDefinitionHolder;
import org.springframework.beans.factory.support.BeanDefinitionReaderUtils;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.ScopedProxyMode;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.core.io.DefaultResourceLoader;
import org.springframework.data.mongodb.MongoDatabaseFactory;
import org.springframework.data.mongodb.MongoTransactionManager;
import org.springframework.data.mongodb.ReactiveMongoDatabaseFactory;
import org.springframework.data.mongodb.ReactiveMongoTransactionManager;
import org.springframework.data.mongodb.core.MongoOperations;
import org.springframework.data.mongodb.core.MongoTemplate;
import org.springframework.data.mongodb.core.ReactiveMongoTemplate;
import org.springframework.data.mongodb.core.SimpleMongoClientDatabaseFactory;
import org.springframework.data.mongodb.core.SimpleReactiveMongoDatabaseFactory;
import org.springframework.data.mongodb.core.convert.MongoConverter;
import org.springframework.transaction.reactive.TransactionalOperator;
import org.springframework.transaction.support.TransactionTemplate;
import org.springframework.util.ClassUtils;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

/** Boot's own MongoDB clients, and Spring Data's transactions. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class MongoTests {

	private static final String SETTINGS = System.getProperty("consumer.boot").startsWith("3") ? "spring.data.mongodb."
			: "spring.mongodb.";

	private static final LockRequest ORDER = LockRequest.of("order:1");

	@AutoClose
	private final MongoServers servers = MongoServers.replicaSet(1, Duration.ofSeconds(10));

	private final String uri = this.servers.newDatabase();

	@AutoClose
	private final MongoClient client = MongoClients.create(this.uri);

	@Test
	void noRedisClientIsBroughtIn() {
		assertThat(List.of("io.lettuce.core.RedisClient", "org.springframework.data.redis.core.RedisTemplate"))
			.noneMatch((name) -> ClassUtils.isPresent(name, null));
	}

	@ParameterizedTest
	@ValueSource(booleans = { true, false })
	void locksAreInTheDatabaseOfTheUri(boolean springData) {
		assertLocksAreIn(this.client, new ConnectionString(this.uri).getDatabase(), application(springData));
	}

	@ParameterizedTest
	@ValueSource(booleans = { true, false })
	void settingNamesAnotherDatabase(boolean springData) {
		assertLocksAreIn(this.client, "other", application(springData).properties(SETTINGS + "database=other"));
	}

	@Test
	void ownTemplateGivesItsServerAndItsDefaultDatabaseWhateverTheTenant() {
		try (MongoServers server = MongoServers.standalone();
				MongoClient elsewhere = MongoClients.create(server.newDatabase())) {
			MongoConverter converter = new MongoTemplate(elsewhere, "any").getConverter();
			assertLocksAreIn(elsewhere, "own", withBean(blocking(), "mongoTemplate", MongoTemplate.class,
					() -> new MongoTemplate(new ByTenant(elsewhere), converter)));
		}
	}

	/** Spring knows such a bean to be a MongoTemplate only once it has created it. */
	@Test
	void templateDeclaredAsItsInterfaceIsFollowedThoughTheLocksAreAskedForFirst() {
		SpringApplicationBuilder application = blocking().initializers((GenericApplicationContext context) -> context
			.registerBean("early", Object.class, () -> context.getBean(LockTemplate.class).toString()));
		assertLocksAreIn(this.client, "own", withBean(application, "mongoTemplate", MongoOperations.class, this::ownTemplate));
	}

	@Test
	void secondTemplateIsIgnored() {
		SpringApplicationBuilder application = withBean(blocking(), "reports", MongoTemplate.class,
				() -> new MongoTemplate(this.client, "reports"));
		assertLocksAreIn(this.client, "own", withBean(application, "mongoTemplate", MongoTemplate.class, this::ownTemplate));
	}

	/** It displaces Boot's template, and may be one that only some instances have. */
	@Test
	void loneTemplateOfAnotherNameIsRefused() {
		assertThatException().isThrownBy(withBean(blocking(), "reports", MongoOperations.class, this::ownTemplate)::run)
			.withMessageContainingAll("[reports]", "Name the main one 'mongoTemplate'", "declare a MongoLockStore bean");
	}

	@ParameterizedTest
	@EnumSource(names = { "NO", "TARGET_CLASS" })
	void templateThatCanDifferFromCallToCallIsRefused(ScopedProxyMode proxy) {
		SpringApplicationBuilder application = blocking().initializers((GenericApplicationContext context) -> {
			RootBeanDefinition definition = new RootBeanDefinition(MongoTemplate.class, this::ownTemplate);
			definition.setScope(BeanDefinition.SCOPE_PROTOTYPE);
			BeanDefinitionHolder bean = new BeanDefinitionHolder(definition, "mongoTemplate");
			BeanDefinitionReaderUtils.registerBeanDefinition(
					(proxy == ScopedProxyMode.NO) ? bean : ScopedProxyUtils.createScopedProxy(bean, context, true), context);
		});
		assertThatException().isThrownBy(application::run)
			.withMessageContainingAll("'mongoTemplate'", "a singleton", "declare a MongoLockStore bean");
	}

	@Test
	void templateThatHidesItsFactoryIsRefused() {
		Supplier<MongoOperations> proxy = () -> ProxyFactory.getProxy(MongoOperations.class, new SingletonTargetSource(ownTemplate()));
		assertThatException().isThrownBy(withBean(blocking(), "mongoTemplate", MongoOperations.class, proxy)::run)
			.withMessageContainingAll("'mongoTemplate'", "declare a MongoLockStore bean");
	}

	private MongoTemplate ownTemplate() {
		return new MongoTemplate(this.client, "own");
	}

	@Test
	void ownReactiveTemplateIsRefusedOnlyIfItLeadsElsewhere() {
		ConnectionString usual = new ConnectionString(this.uri);
		try (MongoServers server = MongoServers.standalone()) {
			String otherServer = "mongodb://" + server.primary().address() + "/" + usual.getDatabase();
			for (String elsewhere : List.of(otherServer, this.servers.newDatabase())) {
				assertThatException().isThrownBy(withReactiveTemplate(elsewhere)::run)
					.withMessageContainingAll("the reactive one leads to", "declare a MongoLockStore bean");
			}
		}
		assertLocksAreIn(this.client, usual.getDatabase(), withReactiveTemplate(this.uri));
	}

	private SpringApplicationBuilder withReactiveTemplate(String uri) {
		return withBean(application(true), "factory", ReactiveMongoDatabaseFactory.class,
				() -> new SimpleReactiveMongoDatabaseFactory(new ConnectionString(uri)));
	}

	@Test
	void lockIsRefusedOnceItsTransactionHasRead() {
		try (ConfigurableApplicationContext context = application(true).run()) {
			LockTemplate locks = context.getBean(LockTemplate.class);
			MongoTemplate mongo = context.getBean(MongoTemplate.class);
			new TransactionTemplate(new MongoTransactionManager(context.getBean(MongoDatabaseFactory.class)))
				.executeWithoutResult((status) -> {
					locks.execute(ORDER, (lease) -> mongo.findAll(Document.class, "payments"));
					locks.execute(ORDER, (lease) -> "kept since before the read");
					assertThatIllegalStateException().isThrownBy(() -> locks.acquire("other"))
						.withMessageContaining("MongoDB transaction");
					locks.acquire(LockRequest.of("other").freshReads(false)).close();
				});
		}
	}

	@Test
	void reactiveLockIsRefusedOnceItsTransactionHasRead() {
		try (ConfigurableApplicationContext context = application(true).run()) {
			Mono<?> read = context.getBean(ReactiveMongoTemplate.class).findAll(Document.class, "payments").count();
			Mono<?> locked = context.getBean(ReactiveLockTemplate.class).execute(ORDER, (lease) -> read);
			TransactionalOperator transaction = TransactionalOperator
				.create(new ReactiveMongoTransactionManager(context.getBean(ReactiveMongoDatabaseFactory.class)));
			assertThat(transaction.transactional(locked).block()).isEqualTo(0L);
			assertThatIllegalStateException().isThrownBy(transaction.transactional(read.then(locked))::block)
				.withMessageContaining("MongoDB transaction");
		}
	}

	private static <T> SpringApplicationBuilder withBean(SpringApplicationBuilder application, String name, Class<T> type,
			Supplier<T> bean) {
		return application.initializers((GenericApplicationContext context) -> context.registerBean(name, type, bean));
	}

	private SpringApplicationBuilder blocking() {
		return application(new FilteredClassLoader("com.mongodb.reactivestreams", "org.springframework.data.mongodb.Reactive",
				"org.springframework.data.mongodb.core.Reactive"));
	}

	private SpringApplicationBuilder application(boolean springData) {
		return application(springData ? getClass().getClassLoader() : new FilteredClassLoader("org.springframework.data"));
	}

	private SpringApplicationBuilder application(ClassLoader loader) {
		return new SpringApplicationBuilder(new DefaultResourceLoader(loader), Shop.class)
			.properties("distributed-lock.store=mongodb", "distributed-lock.command-timeout=20s",
					SETTINGS + "uri=" + this.uri)
			.initializers((context) -> context.setClassLoader(loader));
	}

	private static void assertLocksAreIn(MongoClient client, String database, SpringApplicationBuilder application) {
		Supplier<Long> locks = () -> client.getDatabase(database)
			.getCollection("distlock")
			.countDocuments(Filters.eq("lock:order:1"));
		try (ConfigurableApplicationContext context = application.run()) {
			assertThat(context.getBean(Orders.class).change("1", locks)).isOne();
			assertThat(locks.get()).isZero();
		}
	}

	private static final class ByTenant extends SimpleMongoClientDatabaseFactory {

		ByTenant(MongoClient client) {
			super(client, "own");
		}

		@Override
		public MongoDatabase getMongoDatabase() {
			throw new IllegalStateException("This thread has no tenant");
		}

	}

}
