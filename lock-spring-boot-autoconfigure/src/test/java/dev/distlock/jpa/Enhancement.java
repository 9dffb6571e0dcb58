package dev.distlock.jpa;

import java.io.IOException;
import java.io.InputStream;
import java.lang.invoke.MethodHandles;

import org.hibernate.bytecode.enhance.spi.DefaultEnhancementContext;
import org.hibernate.bytecode.internal.BytecodeProviderInitiator;

/** Does for one entity what Hibernate's build plugin does, which lazy attributes need. */
final class Enhancement {

	private Enhancement() {
	}

	/** The class is in this package, and must not have been loaded yet. */
	static void define(String simpleName) {
		try (InputStream plain = Enhancement.class.getResourceAsStream(simpleName + ".class")) {
			MethodHandles.lookup()
				.defineClass(BytecodeProviderInitiator.buildDefaultBytecodeProvider()
					.getEnhancer(new DefaultEnhancementContext())
					.enhance(Enhancement.class.getPackageName() + "." + simpleName, plain.readAllBytes()));
		}
		catch (IOException | IllegalAccessException ex) {
			throw new IllegalStateException(ex);
		}
	}

}
