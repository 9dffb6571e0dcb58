/** Takes the locked methods out of Spring's scheduling, and makes jobs of them. */
@NullMarked
package dev.distlock.internal.jobs.scheduling;

import org.jspecify.annotations.NullMarked;
