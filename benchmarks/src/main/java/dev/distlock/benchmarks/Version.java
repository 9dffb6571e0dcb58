package dev.distlock.benchmarks;

import java.util.List;

/** A version of distlock: the one that is built with the benchmarks, or the baseline. */
interface Version {

	Version CURRENT = Application::new;

	Locks start(List<String> settings, List<Class<?>> beans) throws Exception;

}
