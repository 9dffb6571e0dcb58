/**
 * A sample application. {@link dev.distlock.sample.Jobs} uses the annotation and
 * {@link dev.distlock.sample.Counter} the template.
 */
@NullMarked
package dev.distlock.sample;

import org.jspecify.annotations.NullMarked;
