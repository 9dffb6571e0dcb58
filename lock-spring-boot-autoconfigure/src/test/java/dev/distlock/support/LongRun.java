package dev.distlock.support;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;

import org.junit.jupiter.api.Tag;

/** A {@link Slow} test that takes minutes, which CI runs only in {@code .ci/run full}. */
@Retention(RetentionPolicy.RUNTIME)
@Slow
@Tag("long-run")
public @interface LongRun {

}
