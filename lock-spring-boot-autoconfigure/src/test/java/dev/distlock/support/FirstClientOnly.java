package dev.distlock.support;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;

import org.junit.jupiter.api.Tag;

/** Left out of the second run with Jedis, since nothing that it proves would change. */
@Retention(RetentionPolicy.RUNTIME)
@Tag("first-client-only")
public @interface FirstClientOnly {

}
