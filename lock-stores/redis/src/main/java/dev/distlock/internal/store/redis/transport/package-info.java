/**
 * Gets a command to the right master, out of reach of the application's MULTI, pipelines
 * and serializers.
 * <p>
 * A {@code Driver} takes addresses and logins from the application's client, and names
 * the {@code Node} for a key. A node lends a {@code Wire}, which is one connection and
 * never sends anything twice. An {@code Exchange} adds what no client gives: a time limit
 * that tells an unsent command from one that may have run, and WAIT on the wire that
 * wrote.
 */
@NullMarked
package dev.distlock.internal.store.redis.transport;

import org.jspecify.annotations.NullMarked;
