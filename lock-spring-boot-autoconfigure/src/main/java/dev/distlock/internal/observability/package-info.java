/**
 * What an operator sees: the admin, meters, traces, the actuator endpoint and health.
 */
@NullMarked
package dev.distlock.internal.observability;

import org.jspecify.annotations.NullMarked;
