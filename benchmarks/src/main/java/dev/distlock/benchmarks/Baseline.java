package dev.distlock.benchmarks;

import java.io.File;
import java.io.UncheckedIOException;
import java.net.MalformedURLException;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.List;
import java.util.Optional;

import org.jspecify.annotations.Nullable;

import org.springframework.util.Assert;

/**
 * Another version of distlock, from the jar that {@code benchmarks.baseline} names. It
 * shares Spring and the clients with the current version, but none of the library's
 * classes, scripts or schemas.
 */
final class Baseline extends URLClassLoader implements Version {

	static final Optional<Version> VERSION = Optional.of(System.getProperty("benchmarks.baseline", ""))
		.filter((jar) -> !jar.isEmpty())
		.map((jar) -> new Baseline(new File(jar)));

	private Baseline(File jar) {
		super(new URL[] { url(jar), Application.class.getProtectionDomain().getCodeSource().getLocation() },
				Baseline.class.getClassLoader());
	}

	private static URL url(File jar) {
		Assert.isTrue(jar.isFile(), "The baseline " + jar.getAbsolutePath() + " is not a file");
		try {
			return jar.toURI().toURL();
		}
		catch (MalformedURLException ex) {
			throw new UncheckedIOException(ex);
		}
	}

	@Override
	public Locks start(List<String> settings, List<Class<?>> beans) throws ReflectiveOperationException {
		return (Locks) loadClass(Application.class.getName()).getConstructor(List.class, List.class)
			.newInstance(settings, beans);
	}

	@Override
	protected synchronized Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
		if (!isIsolated(name)) {
			return super.loadClass(name, resolve);
		}
		Class<?> loaded = findLoadedClass(name);
		return (loaded != null) ? loaded : findClass(name);
	}

	@Override
	public @Nullable URL getResource(String name) {
		return isIsolated(name.replace('/', '.')) ? findResource(name) : super.getResource(name);
	}

	private static boolean isIsolated(String name) {
		return name.startsWith("dev.distlock.") && !name.startsWith("dev.distlock.support.")
				&& !name.startsWith(Locks.class.getName());
	}

}
