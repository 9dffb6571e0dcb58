/**
 * Meters, traces, the actuator endpoint and health.
 */
@NullMarked
package dev.distlock.internal.observability;

import org.jspecify.annotations.NullMarked;
