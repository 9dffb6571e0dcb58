package dev.distlock.internal.autoconfigure;

import org.junit.jupiter.api.Test;
import org.mybatis.spring.SqlSessionHolder;

import org.springframework.aot.generate.DefaultGenerationContext;
import org.springframework.aot.generate.InMemoryGeneratedFiles;
import org.springframework.aot.generate.NameGenerator;
import org.springframework.aot.hint.predicate.RuntimeHintsPredicates;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.context.aot.ApplicationContextAotGenerator;
import org.springframework.javapoet.ClassName;
import org.springframework.jdbc.datasource.ConnectionHolder;

import static org.assertj.core.api.Assertions.assertThat;

class AheadOfTimeTests {

	@Test
	void nativeImageCanFindTheLibrariesThatNeedAHook() {
		DefaultGenerationContext generation = new DefaultGenerationContext(
				new NameGenerator(ClassName.get(AheadOfTimeTests.class)), new InMemoryGeneratedFiles());
		try (AnnotationConfigApplicationContext context = new AnnotationConfigApplicationContext()) {
			context.register(DistributedLockAutoConfiguration.class);
			new ApplicationContextAotGenerator().processAheadOfTime(context, generation);
		}
		assertThat(generation.getRuntimeHints())
			.matches(RuntimeHintsPredicates.reflection().onType(ConnectionHolder.class))
			.matches(RuntimeHintsPredicates.reflection().onType(SqlSessionHolder.class));
	}

}
