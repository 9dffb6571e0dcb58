/**
 * Ties a subscription's lease to reactive transactions: its caller's, and those that its
 * work begins. Loaded only where the application has Reactor.
 */
@NullMarked
package dev.distlock.internal.transaction.reactive;

import org.jspecify.annotations.NullMarked;
