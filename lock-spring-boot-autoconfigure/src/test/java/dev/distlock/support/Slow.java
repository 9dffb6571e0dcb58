package dev.distlock.support;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;

import org.junit.jupiter.api.Tag;

/** Runs only under the Maven profile {@code faults}. */
@Retention(RetentionPolicy.RUNTIME)
@Tag("slow")
public @interface Slow {

}
