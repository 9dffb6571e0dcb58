package dev.distlock;

import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import org.junit.jupiter.api.Test;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.Architectures.layeredArchitecture;

class ArchitectureTests {

	private static final JavaClasses MAIN = new ClassFileImporter()
		.withImportOption(new ImportOption.DoNotIncludeTests())
		.importPackages("dev.distlock");

	@Test
	void aCallFlowsOneWay() {
		layeredArchitecture().consideringOnlyDependenciesInLayers()
			.layer("wiring")
			.definedBy("..internal.autoconfigure..")
			.layer("test")
			.definedBy("dev.distlock.test")
			.layer("observability")
			.definedBy("..internal.observability..")
			.layer("aop")
			.definedBy("..internal.aop..")
			.layer("jpa")
			.definedBy("..internal.jpa..")
			.layer("template")
			.definedBy("..internal.template..")
			.layer("engine")
			.definedBy("..internal.engine..")
			.layer("redis")
			.definedBy("..internal.store.*..")
			.whereLayer("wiring")
			.mayNotBeAccessedByAnyLayer()
			.whereLayer("aop")
			.mayOnlyBeAccessedByLayers("wiring")
			.whereLayer("jpa")
			.mayOnlyBeAccessedByLayers("wiring")
			.whereLayer("template")
			.mayOnlyBeAccessedByLayers("aop", "jpa", "observability", "test", "wiring")
			.whereLayer("engine")
			.mayOnlyBeAccessedByLayers("template", "aop", "jpa", "wiring", "test")
			.whereLayer("observability")
			.mayOnlyBeAccessedByLayers("wiring")
			.whereLayer("test")
			.mayNotBeAccessedByAnyLayer()
			.whereLayer("redis")
			.mayOnlyBeAccessedByLayers("wiring", "test")
			.check(MAIN);
	}

	@Test
	void theApiDependsOnNothingInternal() {
		noClasses().that()
			.resideInAPackage("dev.distlock")
			.should()
			.dependOnClassesThat()
			.resideInAPackage("dev.distlock.internal..")
			.check(MAIN);
	}

	@Test
	void theEngineKnowsNeitherRedisNorSpring() {
		classes().that()
			.resideInAnyPackage("..internal.engine", "..internal.store")
			.should()
			.onlyDependOnClassesThat()
			.resideInAnyPackage("java..", "org.jspecify..", "dev.distlock", "..internal.engine", "..internal.store")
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
			.should()
			.callMethodWhere(DescribedPredicate.describe("it can run other tasks, or needs the JDK's timer",
					(call) -> call.getTargetOwner().isAssignableTo(CompletableFuture.class)
							&& call.getName().matches("get|join|orTimeout|completeOnTimeout|delayedExecutor")))
			.check(MAIN);
	}

	@Test
	void onlyItsOwnPackageNeedsJpa() {
		noClasses().that()
			.resideOutsideOfPackage("..internal.jpa")
			.should()
			.dependOnClassesThat()
			.resideInAnyPackage("jakarta.persistence..", "org.hibernate..", "org.springframework.orm..")
			.check(MAIN);
	}

}
