package dev.distlock.support;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;

import org.junit.jupiter.api.Tag;

/**
 * Runs only under the Maven profile {@code faults}. It is for a test that needs more than
 * a plain Redis and JVM, or that must run for several seconds.
 */
@Retention(RetentionPolicy.RUNTIME)
@Tag("slow")
public @interface Slow {

}
