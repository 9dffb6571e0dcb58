/**
 * What a lock does about Spring's transactions. The lease package knows it only as a
 * {@code LeaseHook}.
 */
@NullMarked
package dev.distlock.internal.transaction;

import org.jspecify.annotations.NullMarked;
