/**
 * The faces of the engine: options, keys, leases and re-entry.
 */
@NullMarked
package dev.distlock.internal.template;

import org.jspecify.annotations.NullMarked;
