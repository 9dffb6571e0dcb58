package dev.distlock;

import java.util.List;
import java.util.concurrent.CompletableFuture;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import com.tngtech.archunit.library.dependencies.SliceAssignment;
import com.tngtech.archunit.library.dependencies.SliceIdentifier;
import org.junit.jupiter.api.Test;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

class ArchitectureTests {

	private static final JavaClasses MAIN = new ClassFileImporter()
		.withImportOption(new ImportOption.DoNotIncludeTests())
		.withImportOption((location) -> !location.contains("/distlock/tck/"))
		.importPackages("dev.distlock");

	/** Each may use only those after it. */
	private static final List<String> LAYERS = List.of("autoconfigure", "adapter", "observability", "aop", "jobs",
			"template", "leader", "transaction", "lease", "options", "engine", "store", "sql", "support");

	@Test
	void aCallFlowsOneWay() {
		classes().that().resideInAPackage("..internal..").should().resideInAnyPackage(packagesOf(LAYERS)).check(MAIN);
		for (int i = 1; i < LAYERS.size(); i++) {
			noClasses().that()
				.resideInAPackage("..internal." + LAYERS.get(i) + "..")
				.should()
				.dependOnClassesThat()
				.resideInAnyPackage(packagesOf(LAYERS.subList(0, i)))
				.check(MAIN);
		}
	}

	private static String[] packagesOf(List<String> layers) {
		return layers.stream().map((layer) -> "..internal." + layer + "..").toArray(String[]::new);
	}

	@Test
	void onlyTheWiringKnowsTheOptionalPartsAndEachStore() {
		for (String part : List.of("autoconfigure..", "adapter..", "observability..", "aop..", "leader..",
				"transaction.jpa..", "store.*..")) {
			noClasses().that()
				.resideOutsideOfPackages("..internal." + part, "..internal.autoconfigure..", "dev.distlock.test")
				.should()
				.dependOnClassesThat()
				.resideInAPackage("..internal." + part)
				.check(MAIN);
		}
		noClasses().that()
			.resideOutsideOfPackage("dev.distlock.test")
			.should()
			.dependOnClassesThat()
			.resideInAPackage("dev.distlock.test")
			.check(MAIN);
		noClasses().that()
			.resideInAPackage("dev.distlock.test")
			.should()
			.dependOnClassesThat()
			.resideInAnyPackage(packagesOf(List.of("autoconfigure", "observability", "aop", "transaction")))
			.check(MAIN);
	}

	@Test
	void noFileDependsOnOneThatDependsOnIt() {
		slices().assignedFrom(new SliceAssignment() {

			@Override
			public SliceIdentifier getIdentifierOf(JavaClass type) {
				return type.getName().startsWith("dev.distlock.")
						? SliceIdentifier.of(type.getName().replaceFirst("\\$.*", "")) : SliceIdentifier.ignore();
			}

			@Override
			public String getDescription() {
				return "files";
			}

		}).should().beFreeOfCycles().check(MAIN);
	}

	@Test
	void leasesAndTheEngineKeepTimeByTheirTimer() {
		noClasses().that()
			.resideInAnyPackage("..internal.engine", "..internal.lease")
			.should()
			.callMethod(System.class, "nanoTime")
			.orShould()
			.dependOnClassesThat()
			.haveSimpleName("TimeLimits")
			.check(MAIN);
	}

	@Test
	void theApiAndTheMongoDbStoreDependOnNothingInternal() {
		noClasses().that()
			.resideInAnyPackage("dev.distlock", "dev.distlock.spi", "dev.distlock.mongodb")
			.should()
			.dependOnClassesThat()
			.resideInAPackage("dev.distlock.internal..")
			.check(MAIN);
	}

	@Test
	void theEngineKnowsNeitherRedisNorSpring() {
		classes().that()
			.resideInAnyPackage("..internal.engine", "..internal.store", "..internal.support")

			.should()
			.onlyDependOnClassesThat()
			.resideInAnyPackage("java..", "org.jspecify..", "dev.distlock", "..internal.engine", "..internal.store",
					"..internal.support")
			.check(MAIN);
	}

	@Test
	void onlyItsOwnClassesNeedEachClient() {
		for (String client : List.of("lettuce", "jedis")) {
			noClasses().that()
				.resideOutsideOfPackage("..transport." + client)
				.should()
				.dependOnClassesThat()
				.resideInAnyPackage("io." + client + "..", "redis.clients." + client + "..",
						"org.springframework.." + client + "..")
				.check(MAIN);
		}
	}

	@Test
	void nothingWaitsOrTimesOutThroughAFutureItself() {
		noClasses().that()
			.doNotHaveSimpleName("Waits")
			.and()
			// Its waits are the application's own.
			.doNotHaveSimpleName("PendingLease")
			.should()
			.callMethodWhere(DescribedPredicate.describe("it can run other tasks, or needs the JDK's timer",
					(call) -> call.getTargetOwner().isAssignableTo(CompletableFuture.class)
							&& call.getName().matches("get|join|orTimeout|completeOnTimeout|delayedExecutor")))
			.check(MAIN);
	}

	@Test
	void onlyTheAdaptersNeedTheirLibraries() {
		noClasses().that()
			.resideOutsideOfPackage("..internal.adapter")
			.should()
			.dependOnClassesThat()
			.resideInAnyPackage("net.javacrumbs..", "org.springframework.integration..", "org.springframework.web..",
					"jakarta.servlet..")
			.check(MAIN);
	}

	@Test
	void onlyItsStoreAndOneClassOfTheWiringNeedMongoDb() {
		noClasses().that()
			.resideOutsideOfPackage("dev.distlock.mongodb")
			.and()
			.doNotHaveSimpleName("MongoStores")
			.should()
			.dependOnClassesThat()
			.resideInAnyPackage("com.mongodb..", "org.bson..", "dev.distlock.mongodb")
			.check(MAIN);
	}

	@Test
	void onlyItsOwnPackageNeedsJpa() {
		noClasses().that()
			.resideOutsideOfPackage("..internal.transaction.jpa")
			.should()
			.dependOnClassesThat()
			.resideInAnyPackage("jakarta.persistence..", "org.hibernate..", "org.springframework.orm..")
			.check(MAIN);
	}

}
