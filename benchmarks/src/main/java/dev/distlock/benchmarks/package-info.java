/**
 * The lock against its peers, and what it costs as it grows.
 */
@NullMarked
package dev.distlock.benchmarks;

import org.jspecify.annotations.NullMarked;
